//! What a client gets to see of a run's spec.

use trawlnet_proto::Run;

pub fn without_secrets(mut run: Run) -> Run {
    for access in run.spec.iter_mut().flat_map(|spec| &mut spec.access) {
        access.headers.iter_mut().for_each(|header| header.value.clear());
        access.proxies.iter_mut().for_each(|proxy| proxy.url.clear());
    }
    // Long parts that no client needs, in a message that it asks for many times a second.
    for frontier in run.spec.iter_mut().flat_map(|spec| &mut spec.frontier) {
        (frontier.allowed_domains, frontier.blocked_domains) = Default::default();
    }
    for extraction in run.spec.iter_mut().flat_map(|spec| &mut spec.extraction) {
        extraction.recipe.clear();
        extraction.steps.iter_mut().for_each(|step| (step.source, step.args) = Default::default());
        extraction.rendering.iter_mut().flat_map(|rendering| &mut rendering.script).for_each(String::clear);
    }
    run
}
