-- Written by release 0.1.0: a finished run of the crawl `old`, and an interrupted one.
CREATE SCHEMA trawlnet;
CREATE TABLE trawlnet.budgets_1 (
    domain bigint NOT NULL,
    spent bigint NOT NULL
);
CREATE TABLE trawlnet.budgets_2 (
    domain bigint NOT NULL,
    spent bigint NOT NULL
);
CREATE TABLE trawlnet.deferred_1 (
    turn bigint NOT NULL,
    item bytea NOT NULL
);
CREATE TABLE trawlnet.deferred_2 (
    turn bigint NOT NULL,
    item bytea NOT NULL
);
CREATE TABLE trawlnet.holds (
    domain bigint NOT NULL,
    until bigint NOT NULL
);
CREATE TABLE trawlnet.jars_1 (
    domain bigint NOT NULL,
    cookies bytea NOT NULL
);
CREATE TABLE trawlnet.jars_2 (
    domain bigint NOT NULL,
    cookies bytea NOT NULL
);
CREATE TABLE trawlnet.leader (
    epoch bigint NOT NULL,
    until bigint NOT NULL,
    last_run bigint NOT NULL
);
CREATE TABLE trawlnet.mailbox (
    id bigint NOT NULL,
    request bytea NOT NULL,
    reply bytea
);
CREATE TABLE trawlnet.notes_1 (
    fingerprint uuid NOT NULL,
    note bytea NOT NULL
);
CREATE TABLE trawlnet.notes_2 (
    fingerprint uuid NOT NULL,
    note bytea NOT NULL
);
CREATE TABLE trawlnet.pages_1 (
    "position" bigint NOT NULL,
    fingerprint uuid NOT NULL,
    fetched_at bigint NOT NULL,
    depth bigint NOT NULL,
    status bigint,
    size bigint,
    nofollow bigint NOT NULL,
    url text NOT NULL,
    error text,
    parent text,
    redirect text,
    redirect_skipped text,
    content_type text,
    title text,
    fields text,
    links bytea,
    body bytea,
    body_place bytea,
    leads bytea,
    extras bytea
)
WITH (toast_tuple_target='8160', autovacuum_vacuum_insert_threshold='-1');
ALTER TABLE ONLY trawlnet.pages_1 ALTER COLUMN links SET STORAGE EXTERNAL;
ALTER TABLE ONLY trawlnet.pages_1 ALTER COLUMN body SET STORAGE EXTERNAL;
ALTER TABLE ONLY trawlnet.pages_1 ALTER COLUMN extras SET STORAGE EXTERNAL;
CREATE TABLE trawlnet.pages_2 (
    "position" bigint NOT NULL,
    fingerprint uuid NOT NULL,
    fetched_at bigint NOT NULL,
    depth bigint NOT NULL,
    status bigint,
    size bigint,
    nofollow bigint NOT NULL,
    url text NOT NULL,
    error text,
    parent text,
    redirect text,
    redirect_skipped text,
    content_type text,
    title text,
    fields text,
    links bytea,
    body bytea,
    body_place bytea,
    leads bytea,
    extras bytea
)
WITH (toast_tuple_target='8160', autovacuum_vacuum_insert_threshold='-1');
ALTER TABLE ONLY trawlnet.pages_2 ALTER COLUMN links SET STORAGE EXTERNAL;
ALTER TABLE ONLY trawlnet.pages_2 ALTER COLUMN body SET STORAGE EXTERNAL;
ALTER TABLE ONLY trawlnet.pages_2 ALTER COLUMN extras SET STORAGE EXTERNAL;
CREATE TABLE trawlnet.queue_1 (
    domain bigint NOT NULL,
    sequence bigint NOT NULL,
    rank bigint NOT NULL,
    url text NOT NULL,
    parent text,
    history bytea,
    role bigint
);
CREATE TABLE trawlnet.queue_2 (
    domain bigint NOT NULL,
    sequence bigint NOT NULL,
    rank bigint NOT NULL,
    url text NOT NULL,
    parent text,
    history bytea,
    role bigint
);
CREATE TABLE trawlnet.robots_1 (
    origin text NOT NULL,
    fetched_at bigint NOT NULL,
    file bytea NOT NULL
);
CREATE TABLE trawlnet.robots_2 (
    origin text NOT NULL,
    fetched_at bigint NOT NULL,
    file bytea NOT NULL
);
CREATE TABLE trawlnet.roots_1 (
    root bigint NOT NULL
);
CREATE TABLE trawlnet.roots_2 (
    root bigint NOT NULL
);
CREATE TABLE trawlnet.runs (
    id bigint NOT NULL,
    name text NOT NULL,
    number bigint NOT NULL,
    state bigint NOT NULL,
    started_at bigint NOT NULL,
    ended_at bigint,
    tally bytea NOT NULL,
    spec bytea NOT NULL
);
CREATE TABLE trawlnet.schema_version (
    version bigint NOT NULL
);
CREATE TABLE trawlnet.seen_1 (
    fingerprint uuid NOT NULL,
    rank bigint NOT NULL
)
WITH (autovacuum_vacuum_insert_threshold='-1');
CREATE TABLE trawlnet.seen_2 (
    fingerprint uuid NOT NULL,
    rank bigint NOT NULL
)
WITH (autovacuum_vacuum_insert_threshold='-1');
CREATE TABLE trawlnet.shortcuts_1 (
    fingerprint uuid NOT NULL,
    rank bigint NOT NULL,
    parent text
);
CREATE TABLE trawlnet.shortcuts_2 (
    fingerprint uuid NOT NULL,
    rank bigint NOT NULL,
    parent text
);
CREATE TABLE trawlnet.skips_1 (
    fingerprint uuid NOT NULL,
    depth bigint NOT NULL,
    reason text NOT NULL,
    detail text,
    url text NOT NULL,
    parent text
);
CREATE TABLE trawlnet.skips_2 (
    fingerprint uuid NOT NULL,
    depth bigint NOT NULL,
    reason text NOT NULL,
    detail text,
    url text NOT NULL,
    parent text
);
INSERT INTO trawlnet.leader VALUES (2, 0, 2);
INSERT INTO trawlnet.pages_1 VALUES (0, '4b93ab10-8f55-1649-7765-e25c5b6c196a', 1798889507080, 0, 200, 133, 0, 'http://site.test/', NULL, NULL, NULL, NULL, 'text/html', 'Home', '{"price":null}', '\x28b52ffd2067bd0100a402687474703a2f2f736974652e746573742f610a6f6c646d697373696e67626f746865722e746573742f0a0410044608f60c7aa3cd61', '\x28b52ffd2085a50200b284101790b56db0d200d798bbcdbec17ca438492c2068f77f5c01475fe0e65db9824ab36a0f805d536e25dd90e4ac7592de0ca4e8c31bda88239509f07c99b478a23d7b010500350fb25346376559332ec7ca17', NULL, NULL, NULL);
INSERT INTO trawlnet.pages_1 VALUES (326, '4b93ab10-f32f-dfb5-0083-213f9fcda9c0', 1798889507092, 1, 200, 41, 0, 'http://site.test/a', NULL, 'http://site.test/', NULL, NULL, 'text/html', 'A', '{"price":"9.50"}', NULL, '\x28b52ffd20294901003c7469746c653e413c2f7469746c653e3c7020636c6173733d227072696365223e392e35303c2f703e', NULL, NULL, NULL);
INSERT INTO trawlnet.pages_1 VALUES (563, '4b93ab10-9cbd-a0b7-d886-b4856af51167', 1798889507095, 1, 301, 0, 0, 'http://site.test/old', NULL, 'http://site.test/', 'http://site.test/a', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO trawlnet.pages_1 VALUES (738, '4b93ab10-3daa-0062-e57c-64403e4f9707', 1798889507100, 1, 404, 0, 0, 'http://site.test/missing', NULL, 'http://site.test/', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO trawlnet.pages_1 VALUES (897, '4b93ab10-7ab4-c9f0-8ffd-61d4377453c6', 1798889507104, 1, 200, 28, 0, 'http://site.test/b', NULL, 'http://site.test/', NULL, NULL, 'text/html', 'B', '{"price":null}', NULL, '\x28b52ffd201ce100003c7469746c653e423c2f7469746c653e3c703e576f7264733c2f703e', NULL, NULL, NULL);
INSERT INTO trawlnet.pages_2 VALUES (0, '4b93ab10-8f55-1649-7765-e25c5b6c196a', 1798889511153, 0, 200, 133, 0, 'http://site.test/', NULL, NULL, NULL, NULL, 'text/html', 'Home', '{"price":null}', '\x28b52ffd2067bd0100a402687474703a2f2f736974652e746573742f610a6f6c646d697373696e67626f746865722e746573742f0a0410044608f60c7aa3cd61', '\x28b52ffd2085a50200b284101790b56db0d200d798bbcdbec17ca438492c2068f77f5c01475fe0e65db9824ab36a0f805d536e25dd90e4ac7592de0ca4e8c31bda88239509f07c99b478a23d7b010500350fb25346376559332ec7ca17', NULL, NULL, NULL);
INSERT INTO trawlnet.queue_2 VALUES (-3428165061001893104, 2, 1, 'http://site.test/a', 'http://site.test/', NULL, NULL);
INSERT INTO trawlnet.queue_2 VALUES (-3428165061001893104, 3, 1, 'http://site.test/old', 'http://site.test/', NULL, NULL);
INSERT INTO trawlnet.queue_2 VALUES (-3428165061001893104, 4, 1, 'http://site.test/missing', 'http://site.test/', NULL, NULL);
INSERT INTO trawlnet.queue_2 VALUES (-3428165061001893104, 5, 1, 'http://site.test/b', 'http://site.test/', NULL, NULL);
INSERT INTO trawlnet.robots_1 VALUES ('http://site.test', 1798889507075, '\x');
INSERT INTO trawlnet.robots_2 VALUES ('http://site.test', 1798889509153, '\x');
INSERT INTO trawlnet.roots_1 VALUES (5516082718115353225);
INSERT INTO trawlnet.roots_2 VALUES (5516082718115353225);
INSERT INTO trawlnet.runs VALUES (1, 'old', 1, 2, 1798889506990, 1798889507107, '\x08051003280130ca013a0508c80110033a0508ad0210013a0508940310014a090a0573636f706510015001600568df0882010b080111fce5a8148af50339880133fa010408031001', '\x0a042001680412380a090a057072696365200110011801200132257b226669656c6473223a7b227072696365223a7b22637373223a222e7072696365227d7d7d1a120800100118b0ea01200228e0a71250105a00222f0a0e747261776c6e65742f302e312e3030808080104a180a16687474703a2f2f3132372e302e302e313a383736352f');
INSERT INTO trawlnet.runs VALUES (2, 'old', 2, 0, 1798889507173, NULL, '\x08011001180428013085013a0508c80110014a090a0573636f706510015001600568c60282010b080111fce5a8148af503398801fc1dfa01020801', '\x0a042001680412380a090a057072696365200110011801200132257b226669656c6473223a7b227072696365223a7b22637373223a222e7072696365227d7d7d1a140880897a100118b0ea01200228e0a71250105a00222f0a0e747261776c6e65742f302e312e3030808080104a180a16687474703a2f2f3132372e302e302e313a383736352f');
INSERT INTO trawlnet.schema_version VALUES (1);
INSERT INTO trawlnet.seen_1 VALUES ('4b93ab10-8f55-1649-7765-e25c5b6c196a', -2);
INSERT INTO trawlnet.seen_1 VALUES ('3947ba81-0f9f-bd7f-7185-494ed5a1ab51', 1);
INSERT INTO trawlnet.seen_1 VALUES ('4b93ab10-3daa-0062-e57c-64403e4f9707', 1);
INSERT INTO trawlnet.seen_1 VALUES ('4b93ab10-7ab4-c9f0-8ffd-61d4377453c6', 1);
INSERT INTO trawlnet.seen_1 VALUES ('4b93ab10-9cbd-a0b7-d886-b4856af51167', 1);
INSERT INTO trawlnet.seen_1 VALUES ('4b93ab10-f32f-dfb5-0083-213f9fcda9c0', 1);
INSERT INTO trawlnet.seen_2 VALUES ('4b93ab10-8f55-1649-7765-e25c5b6c196a', -2);
INSERT INTO trawlnet.seen_2 VALUES ('3947ba81-0f9f-bd7f-7185-494ed5a1ab51', 1);
INSERT INTO trawlnet.seen_2 VALUES ('4b93ab10-3daa-0062-e57c-64403e4f9707', 1);
INSERT INTO trawlnet.seen_2 VALUES ('4b93ab10-7ab4-c9f0-8ffd-61d4377453c6', 1);
INSERT INTO trawlnet.seen_2 VALUES ('4b93ab10-9cbd-a0b7-d886-b4856af51167', 1);
INSERT INTO trawlnet.seen_2 VALUES ('4b93ab10-f32f-dfb5-0083-213f9fcda9c0', 1);
INSERT INTO trawlnet.skips_1 VALUES ('3947ba81-0f9f-bd7f-7185-494ed5a1ab51', 1, 'scope', NULL, 'http://other.test/', 'http://site.test/');
INSERT INTO trawlnet.skips_2 VALUES ('3947ba81-0f9f-bd7f-7185-494ed5a1ab51', 1, 'scope', NULL, 'http://other.test/', 'http://site.test/');
ALTER TABLE ONLY trawlnet.budgets_1
    ADD CONSTRAINT budgets_1_pkey PRIMARY KEY (domain);
ALTER TABLE ONLY trawlnet.budgets_2
    ADD CONSTRAINT budgets_2_pkey PRIMARY KEY (domain);
ALTER TABLE ONLY trawlnet.deferred_1
    ADD CONSTRAINT deferred_1_pkey PRIMARY KEY (turn);
ALTER TABLE ONLY trawlnet.deferred_2
    ADD CONSTRAINT deferred_2_pkey PRIMARY KEY (turn);
ALTER TABLE ONLY trawlnet.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (domain);
ALTER TABLE ONLY trawlnet.jars_1
    ADD CONSTRAINT jars_1_pkey PRIMARY KEY (domain);
ALTER TABLE ONLY trawlnet.jars_2
    ADD CONSTRAINT jars_2_pkey PRIMARY KEY (domain);
ALTER TABLE ONLY trawlnet.mailbox
    ADD CONSTRAINT mailbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY trawlnet.notes_1
    ADD CONSTRAINT notes_1_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY trawlnet.notes_2
    ADD CONSTRAINT notes_2_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY trawlnet.pages_1
    ADD CONSTRAINT pages_1_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY trawlnet.pages_2
    ADD CONSTRAINT pages_2_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY trawlnet.queue_1
    ADD CONSTRAINT queue_1_pkey PRIMARY KEY (domain, sequence);
ALTER TABLE ONLY trawlnet.queue_2
    ADD CONSTRAINT queue_2_pkey PRIMARY KEY (domain, sequence);
ALTER TABLE ONLY trawlnet.robots_1
    ADD CONSTRAINT robots_1_pkey PRIMARY KEY (origin);
ALTER TABLE ONLY trawlnet.robots_2
    ADD CONSTRAINT robots_2_pkey PRIMARY KEY (origin);
ALTER TABLE ONLY trawlnet.roots_1
    ADD CONSTRAINT roots_1_pkey PRIMARY KEY (root);
ALTER TABLE ONLY trawlnet.roots_2
    ADD CONSTRAINT roots_2_pkey PRIMARY KEY (root);
ALTER TABLE ONLY trawlnet.runs
    ADD CONSTRAINT runs_name_number_key UNIQUE (name, number);
ALTER TABLE ONLY trawlnet.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY trawlnet.shortcuts_1
    ADD CONSTRAINT shortcuts_1_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY trawlnet.shortcuts_2
    ADD CONSTRAINT shortcuts_2_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY trawlnet.skips_1
    ADD CONSTRAINT skips_1_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY trawlnet.skips_2
    ADD CONSTRAINT skips_2_pkey PRIMARY KEY (fingerprint);
CREATE INDEX replay_1 ON trawlnet.pages_1 USING btree (fingerprint) WHERE (redirect IS NOT NULL);
CREATE INDEX replay_2 ON trawlnet.pages_2 USING btree (fingerprint) WHERE (redirect IS NOT NULL);
