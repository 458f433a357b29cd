//! Carries a trace from one process to another, as a W3C `traceparent`.

use std::collections::HashMap;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// Of the spans that go to a collector. They are no part of the log.
pub const TARGET: &str = "otlp";
const KEY: &str = "traceparent";

pub fn parent_of(span: &Span) -> Option<String> {
    let mut headers = HashMap::new();
    TraceContextPropagator::new().inject_context(&span.context(), &mut headers);
    headers.remove(KEY)
}

pub fn continued(span: Span, parent: String) -> Span {
    span.set_parent(TraceContextPropagator::new().extract(&HashMap::from([(KEY.to_owned(), parent)]))).ok();
    span
}
