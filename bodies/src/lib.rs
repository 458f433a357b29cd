//! Bodies in a bucket. A worker packs the bodies of one report into one object, a *segment*, and
//! each record says where in it its body is.

use std::{
    collections::{BTreeMap, HashSet},
    future::ready,
    sync::OnceLock,
    time::Duration,
};

use bytes::{Bytes, BytesMut};
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::{
    ClientOptions, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey},
    client::{HttpClient, HttpConnector},
    path::Path,
};
use trawlnet_proto::{Answer, BodyPlace, Record};
use trawlnet_tls::{Check, Verifier};

const READS_AT_ONCE: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error("cannot use the bucket {url}: {cause}")]
pub struct BucketError {
    url: String,
    cause: String,
    /// Trying again will not help.
    pub is_final: bool,
}

type Result<T> = std::result::Result<T, BucketError>;

pub struct Bucket {
    url: String,
    store: AmazonS3,
    folder: Path,
}

impl Bucket {
    /// `url` is `s3://bucket/folder`. The endpoint and the keys come from AWS's usual variables.
    pub fn open(url: &str) -> Result<Self> {
        let unusable = |cause: &str| BucketError { url: url.into(), cause: cause.into(), is_final: true };
        let rest = url.strip_prefix("s3://").ok_or_else(|| unusable("write it like s3://bucket/folder"))?;
        let (name, folder) = rest.split_once('/').unwrap_or((rest, ""));
        let builder = AmazonS3Builder::from_env();
        // With no credentials, the library would ask a cloud's metadata address for some.
        let credentials = [AmazonS3ConfigKey::AccessKeyId, AmazonS3ConfigKey::WebIdentityTokenFile];
        if credentials.iter().all(|key| builder.get_config_value(key).is_none()) {
            return Err(unusable(
                "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and AWS_ENDPOINT unless it is at AWS",
            ));
        }
        let retry = RetryConfig { max_retries: 2, ..RetryConfig::default() };
        let store = builder.with_bucket_name(name).with_retry(retry).with_http_connector(Connector).build();
        Ok(Self { url: url.into(), store: store.map_err(|error| unusable(&error.to_string()))?, folder: folder.into() })
    }

    /// Moves the answers' bodies into a new segment. After a failure they are as they were.
    pub async fn upload(&self, answers: &mut [&mut Answer]) -> Result<()> {
        let segment = Bytes::copy_from_slice(&fastrand::u128(..).to_be_bytes());
        let mut packed = BytesMut::with_capacity(answers.iter().map(|answer| answer.body.len()).sum());
        answers.iter().for_each(|answer| packed.extend_from_slice(&answer.body));
        self.store.put(&self.path_of(&segment), packed.freeze().into()).await.map_err(|error| self.failed(error))?;
        let mut start = 0;
        for answer in answers {
            let end = start + std::mem::take(&mut answer.body).len() as u64;
            answer.body_place = Some(BodyPlace { segment: segment.clone(), start, end, bucket: String::new() });
            start = end;
        }
        Ok(())
    }

    /// Whether an upload would work now.
    pub async fn check(&self) -> Result<()> {
        self.store.put(&self.path_of(&[0]), Bytes::new().into()).await.map(drop).map_err(|error| self.failed(error))
    }

    /// Gives the records their bodies back, with one read for each segment.
    pub async fn restore(records: &mut [Record]) -> Result<()> {
        let mut by_bucket = BTreeMap::<_, BTreeMap<_, (Vec<_>, Vec<_>)>>::new();
        for record in records {
            if let Some(place) = record.body_place.take() {
                let (ranges, bodies) = by_bucket.entry(place.bucket).or_default().entry(place.segment).or_default();
                ranges.push(place.start..place.end);
                bodies.push(&mut record.body);
            }
        }
        for (url, by_segment) in by_bucket {
            let bucket = &Self::open(&url)?;
            let reads = stream::iter(by_segment).map(Ok).try_for_each_concurrent(
                READS_AT_ONCE,
                |(segment, (ranges, bodies))| async move {
                    let found = bucket.store.get_ranges(&bucket.path_of(&segment), &ranges).await?;
                    bodies.into_iter().zip(found).for_each(|(body, found)| *body = found);
                    Ok(())
                },
            );
            reads.await.map_err(|error| bucket.failed(error))?;
        }
        Ok(())
    }

    /// Deletes everything in the folder but these segments.
    pub async fn clear(&self, kept: impl IntoIterator<Item = Bytes>) -> Result<()> {
        let kept = HashSet::<_>::from_iter(kept.into_iter().map(|segment| self.path_of(&segment)));
        let paths = self.store.list(Some(&self.folder)).map_ok(|object| object.location);
        let doomed = paths.try_filter(move |path| ready(!kept.contains(path))).boxed();
        self.store.delete_stream(doomed).try_for_each(|_| async { Ok(()) }).await.map_err(|error| self.failed(error))
    }

    fn path_of(&self, segment: &[u8]) -> Path {
        self.folder.clone().join(String::from_iter(segment.iter().map(|byte| format!("{byte:02x}"))))
    }

    fn failed(&self, error: object_store::Error) -> BucketError {
        let is_final = matches!(error, object_store::Error::NotFound { .. });
        let root = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
        // A server's refusal is an XML document, whose later parts repeat the request's credentials.
        let cause = root.map(ToString::to_string).unwrap_or_default().replace('\n', " ");
        BucketError {
            url: self.url.clone(),
            cause: cause.split("</Message>").next().unwrap_or_default().into(),
            is_final,
        }
    }
}

/// The library's own client would bring a second TLS implementation.
#[derive(Debug)]
struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        // A bucket is opened for each read, and its options come from the environment, so all share their connections.
        static SHARED: OnceLock<HttpClient> = OnceLock::new();
        let build = || -> std::result::Result<_, Box<dyn std::error::Error + Send + Sync>> {
            let allows_http = options
                .get_config_value(&object_store::ClientConfigKey::AllowHttp)
                .is_some_and(|value| value == "true");
            let client = reqwest::Client::builder()
                .tls_backend_preconfigured(trawlnet_tls::client(Verifier::new(None, Check::Name)?, None)?)
                .https_only(!allows_http)
                .connect_timeout(Duration::from_secs(5))
                .timeout(Duration::from_secs(120));
            Ok(HttpClient::new(client.build()?))
        };
        let client = SHARED.get().cloned().map_or_else(build, Ok);
        let client = client.map_err(|source| object_store::Error::Generic { store: "S3", source })?;
        Ok(SHARED.get_or_init(|| client).clone())
    }
}
