//! Spans on their way to a collector. A thread of their own sends them, and those that find its queue full are dropped.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkResult,
    trace::{self as sdk, BatchConfigBuilder, BatchSpanProcessor, SdkTracerProvider, SpanData},
};
use tracing::{Level, Subscriber};
use tracing_subscriber::{Layer, filter::Targets, registry::LookupSpan};
use trawlnet_proto::trace;
use trawlnet_tls::{Check, Verifier};
use url::Url;

use crate::{
    error::{Error, Result},
    values,
};

/// Room for the largest lease.
const QUEUE: usize = 16_384;
const SEND_EVERY: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);
const PATIENCE_AT_EXIT: Duration = Duration::from_millis(500);

/// Where spans go: the flag, or else OpenTelemetry's own variables.
pub fn endpoint(flag: Option<&str>) -> Option<String> {
    let of_collector = |url: &str| format!("{}/v1/traces", url.trim_end_matches('/').trim_end_matches("/v1/traces"));
    let is = |name, word| values::variable(name).is_some_and(|value| value.eq_ignore_ascii_case(word));
    match flag {
        Some(url) => (!url.is_empty()).then(|| of_collector(url)),
        None if is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") => None,
        None => values::variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
            .or_else(|| values::variable("OTEL_EXPORTER_OTLP_ENDPOINT").map(|url| of_collector(&url))),
    }
}

/// Dropping it sends what is left.
pub struct Traces(SdkTracerProvider);

impl Traces {
    /// Call it outside any runtime.
    pub fn to(endpoint: &str, role: &str) -> Result<Self> {
        let scheme = if endpoint.contains("://") { "" } else { "http://" };
        let url =
            Url::parse(&format!("{scheme}{endpoint}")).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::Usage("write --otlp like http://localhost:4318".into()))?;
        let exporter = exporter(url.into()).map_err(|error| Error::Usage(format!("cannot use --otlp: {error}")))?;
        let batches = BatchConfigBuilder::default().with_max_queue_size(QUEUE).with_scheduled_delay(SEND_EVERY).build();
        let service = values::variable("OTEL_SERVICE_NAME").unwrap_or_else(|| format!("trawlnet-{role}"));
        let provider = SdkTracerProvider::builder()
            .with_span_processor(
                BatchSpanProcessor::builder(Watched { exporter, is_down: false.into() })
                    .with_batch_config(batches)
                    .build(),
            )
            .with_resource(Resource::builder().with_service_name(service).build());
        Ok(Self(provider.build()))
    }

    pub fn layer<S: Subscriber + for<'s> LookupSpan<'s>>(&self) -> impl Layer<S> + use<S> {
        let layer = tracing_opentelemetry::layer().with_tracer(self.0.tracer("trawlnet"));
        let layer = layer.with_location(false).with_threads(false).with_tracked_inactivity(false).with_target(false);
        layer.with_filter(Targets::new().with_target(trace::TARGET, Level::INFO))
    }
}

fn exporter(endpoint: String) -> std::result::Result<SpanExporter, Box<dyn std::error::Error>> {
    let tls = trawlnet_tls::client(Verifier::new(None, Check::Name)?, None)?;
    // The proxies in the environment are for the sites.
    let client = reqwest::blocking::Client::builder().tls_backend_preconfigured(tls).no_proxy().timeout(PATIENCE);
    Ok(SpanExporter::builder().with_http().with_http_client(client.build()?).with_endpoint(endpoint).build()?)
}

/// Warns once for each outage.
#[derive(Debug)]
struct Watched {
    exporter: SpanExporter,
    is_down: AtomicBool,
}

impl sdk::SpanExporter for Watched {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let result = self.exporter.export(batch).await;
        if !self.is_down.swap(result.is_err(), Relaxed) && result.is_err() {
            tracing::warn!(
                "the collector takes no traces, so they are dropped; --otlp needs its port for OTLP over HTTP"
            );
        }
        result
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}

impl Drop for Traces {
    fn drop(&mut self) {
        self.0.shutdown_with_timeout(PATIENCE_AT_EXIT).ok();
    }
}
