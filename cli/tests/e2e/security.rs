//! Tokens, TLS and database passwords, and what a coordinator makes of a confused peer.

use bytes::Bytes;
use tonic::{Code, Request};
use trawlnet_proto::{
    AddSeedsRequest, Dialer, Hello, PROTOCOL_VERSION, Report, control_client::ControlClient, work_client::WorkClient,
};
use trawlnet_testkit::{Postgres, free_port};

use crate::support::{Cluster, Site, User, http_get, self_signed};

#[test]
fn a_public_address_needs_a_token() {
    User::new().run("coordinator --db x.db --listen 0.0.0.0:0").expect(2, "openssl rand");
    User::new().run("coordinator --db x.db --worker-token a").expect(2, "operators need another");
}

#[test]
fn over_tls_each_token_has_its_rights() {
    let (site, user, [certificate, key]) = (Site::tree(5, 0), User::new(), self_signed("127.0.0.1"));
    user.write("cert.pem", certificate);
    user.write("key.pem", key);
    user.write("other.pem", &self_signed("127.0.0.1")[0]);
    let (coordinator, plain) = user
        .start_coordinator("--db x.db --token hunter-op --worker-token hunter-w --tls-cert cert.pem --tls-key key.pem");
    let secure = format!("--coordinator {} --coordinator-ca", plain.replace("http:", "https:"));
    let mut said = String::new();
    for (command, words) in [
        (format!("status {secure} cert.pem"), "token is missing or wrong"),
        (format!("status {secure} cert.pem --token hunter-x"), "token is missing or wrong"),
        (format!("worker {secure} cert.pem --token hunter-x"), "token is missing or wrong"),
        (format!("delete x {secure} cert.pem --token hunter-w"), "admits workers only"),
        (format!("status {secure} other.pem --token hunter-op"), "certificate"),
        (format!("status --coordinator {plain} --token hunter-op"), "cannot use the coordinator"),
    ] {
        said += &user.run(&command).expect(1, words).stderr;
    }
    let health = format!("127.0.0.1:{}", free_port().unwrap());
    let worker = user.start_worker(&format!("{secure} cert.pem --token hunter-w --health {health}"));
    assert!(http_get(&health, "/healthz").unwrap().contains(" 200 "));
    assert_eq!(user.ok(&format!("crawl {} {secure} cert.pem --token hunter-op", site.url("/"))).paths().len(), 5);
    assert!(![said, worker.log(), coordinator.log()].concat().contains("hunter"));
}

#[test]
fn postgresql_over_tls_as_libpq_users_write_it() {
    let (server, [certificate, key]) = (Postgres::start(&["ssl = off"]).unwrap(), self_signed("localhost"));
    let admin = server.create_database().unwrap();
    server.sql(&admin, "CREATE ROLE ann LOGIN PASSWORD 'hunter:2'; CREATE SCHEMA mine AUTHORIZATION ann").unwrap();
    server.write("server.crt", &certificate).and_then(|()| server.write("server.key", &key)).unwrap();
    server.write("pg_hba.conf", "host all postgres all trust\nhostssl all ann all scram-sha-256").unwrap();
    server
        .write("postgresql.auto.conf", "ssl = on")
        .and_then(|()| server.crash())
        .and_then(|()| server.start_again())
        .unwrap();

    let (site, mut user) = (Site::tree(3, 0), User::new());
    user.write("root.crt", certificate);
    user.write("other.crt", &self_signed("localhost")[0]);
    user.write("passwords", "# note\nelsewhere:*:*:ann:wrong\r\n*:*:*:ann:hunter\\:2\r\n");
    let crawl = |user: &User, host: &str, query: &str| {
        let db = admin.replace("postgres@127.0.0.1", &format!("ann@{host}"));
        let ended = user.run(&format!("crawl {} --db {db}?schema=mine&{query}", site.url("/")));
        assert!(!ended.stderr.contains("hunter"));
        ended
    };
    crawl(&user, "localhost", "sslmode=verify-full&sslrootcert=root.crt").expect(1, "password");
    crawl(&user, "localhost", "sslmode=verify-full&sslrootcert=root.crt&passfile=passwords").expect(0, "run 1");
    user.environment.push(("PGPASSWORD", "hunter:2".into()));
    crawl(&user, "127.0.0.1", "sslmode=verify-full&sslrootcert=root.crt").expect(1, "certificate");
    crawl(&user, "127.0.0.1", "sslmode=verify-ca&sslrootcert=root.crt").expect(0, "run 2");
    crawl(&user, "localhost", "sslmode=require&sslrootcert=other.crt").expect(1, "certificate");
    crawl(&user, "localhost", "sslmode=require").expect(0, "run 3");
    crawl(&user, "localhost", "sslmode=disable").expect(1, "no encryption");
    assert_eq!(server.sql(&admin, "SELECT count(*) FROM mine.runs").unwrap(), "3");
}

#[tokio::test]
async fn a_confused_peer_is_refused_and_does_no_harm() {
    let (site, cluster) = (Site::tree(5, 0), Cluster::start(1));
    let channel = Dialer::new(None, None).unwrap().connect(&cluster.address).unwrap();
    let hello =
        |protocol_version| Report { hello: Some(Hello { protocol_version, ..Hello::default() }), ..Report::default() };

    let refusal = WorkClient::new(channel.clone()).session(tokio_stream::iter([hello(999)])).await.unwrap_err();
    assert!(refusal.code() == Code::FailedPrecondition && refusal.message().contains("same release"), "{refusal}");

    let oversized =
        AddSeedsRequest { seeds: vec![trawlnet_proto::Seed::new("x".repeat(5 << 20))], ..AddSeedsRequest::default() };
    let refusal = ControlClient::new(channel.clone()).add_seeds(oversized).await.unwrap_err();
    assert!(refusal.message().contains("too large"), "{refusal}");

    // As bytes, a message's first field is sent as it is: here a Hello, and then no message at all.
    let first_fields = [Bytes::from(vec![8, PROTOCOL_VERSION as u8]), Bytes::from_static(b"\xff\xff")];
    let (mut raw, codec) = (tonic::client::Grpc::new(channel), tonic_prost::ProstCodec::<Bytes, ()>::default());
    raw.ready().await.unwrap();
    let session = raw.streaming(
        Request::new(tokio_stream::iter(first_fields)),
        "/trawlnet.v1.Work/Session".parse().unwrap(),
        codec,
    );
    let mut orders = session.await.unwrap().into_inner();
    let refusal = loop {
        if let Err(refusal) = orders.message().await.map(Option::unwrap) {
            break refusal;
        }
    };
    assert!(refusal.message().contains("failed to decode"), "{refusal}");

    assert_eq!(cluster.user.ok(&format!("crawl {}", site.url("/"))).paths().len(), 5);
}
