# From the repository's root: docker build -f deploy/Dockerfile -t trawlnet .

# The runtime's C library must be no older than the builder's.
ARG BUILD_IMAGE=rust:1.95-slim-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked -p trawlnet

FROM ${RUNTIME_IMAGE}
# Any value adds a browser, for crawls that render.
ARG WITH_CHROMIUM=
# curl is for Compose's health checks.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl ${WITH_CHROMIUM:+chromium fonts-liberation} \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin trawlnet \
    && install -d -o trawlnet -g trawlnet /data
COPY --from=build /source/target/release/trawlnet /usr/local/bin/
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
EXPOSE 7700
ENTRYPOINT ["trawlnet"]
CMD ["--help"]
