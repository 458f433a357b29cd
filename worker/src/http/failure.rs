//! Errors as a record words them.

use std::{error::Error, io, time::Duration};

use bytesize::ByteSize;
use trawlnet_proto::{Failure, FailureKind};

type Cause<'e> = &'e (dyn Error + 'static);

/// `io::Error::source` passes over the error that it wraps.
fn cause_of<'e>(&error: &Cause<'e>) -> Option<Cause<'e>> {
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    }
}

pub fn classify(error: Cause, was_connecting: bool) -> Failure {
    let root = std::iter::successors(Some(error), cause_of).last().unwrap_or(error);
    if let Some(refusal) = root.downcast_ref::<Failure>() {
        return refusal.clone();
    }
    let cause = root.downcast_ref::<io::Error>().map(io::Error::kind);
    let is_timeout = cause == Some(io::ErrorKind::TimedOut) || root.is::<tokio::time::error::Elapsed>();
    let (kind, message) = match root.downcast_ref::<rustls::Error>() {
        Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)) => {
            (FailureKind::Tls, "the certificate's issuer is not trusted; --ca-file names the ones to trust".into())
        }
        Some(rustls::Error::InvalidMessage(_)) if was_connecting => {
            (FailureKind::Tls, "the server does not speak TLS; try http://".into())
        }
        Some(tls) => (FailureKind::Tls, tls.to_string()),
        None if is_timeout => (FailureKind::Timeout, "no connection in time; --timeout allows longer".into()),
        None if was_connecting => (FailureKind::Connect, root.to_string()),
        None => (FailureKind::Protocol, format!("no whole HTTP response arrived: {root}")),
    };
    let unroutable = matches!(cause, Some(io::ErrorKind::NetworkUnreachable | io::ErrorKind::NetworkDown));
    let is_certificate = matches!(
        root.downcast_ref(),
        Some(rustls::Error::InvalidCertificate(_) | rustls::Error::NoCertificatesPresented)
    );
    let lacks_tls = was_connecting && kind == FailureKind::Tls && !is_certificate;
    Failure {
        unreached: was_connecting && kind != FailureKind::Tls,
        unroutable,
        lacks_tls,
        ..Failure::new(kind, message)
    }
}

pub fn timed_out(timeout: Duration) -> Failure {
    let timeout = humantime::format_duration(timeout);
    Failure::new(FailureKind::Timeout, format!("no whole response within {timeout}; --timeout allows longer"))
}

pub fn too_large(max_body: usize) -> Failure {
    Failure::new(
        FailureKind::TooLarge,
        format!("the body is over {}; --max-body allows more", ByteSize(max_body as u64)),
    )
}

pub fn listing_too_large() -> Failure {
    let limit = ByteSize(trawlnet_extract::listing::MAX_BYTES as u64);
    Failure::new(FailureKind::TooLarge, format!("a sitemap or feed may hold {limit} at most"))
}

pub fn too_complex(error: trawlnet_extract::TooComplex) -> Failure {
    Failure::new(FailureKind::TooComplex, error.to_string())
}

pub fn crashed() -> Failure {
    Failure::new(FailureKind::Internal, "trawlnet failed on this page; please report it")
}
