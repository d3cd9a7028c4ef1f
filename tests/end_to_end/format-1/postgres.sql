-- What numberhub 0.1.0 stored, as given by pg_dump --inserts, without its session settings.
CREATE SCHEMA numberhub;
CREATE TABLE numberhub.format (
    version bigint
);
CREATE TABLE numberhub.journal (
    zone text NOT NULL COLLATE pg_catalog."C",
    place bigint NOT NULL,
    checksum bigint NOT NULL,
    bytes bytea NOT NULL
)
WITH (toast_tuple_target='8160', vacuum_truncate='false', toast.vacuum_truncate='false');
ALTER TABLE ONLY numberhub.journal ALTER COLUMN bytes SET STORAGE EXTERNAL;
CREATE UNLOGGED TABLE numberhub.mail (
    recipient bigint NOT NULL,
    bytes bytea NOT NULL
);
CREATE TABLE numberhub.nodes (
    name text NOT NULL COLLATE pg_catalog."C",
    session bigint NOT NULL,
    address text NOT NULL,
    label text NOT NULL,
    timeout_ms bigint NOT NULL,
    wants_zones boolean DEFAULT false NOT NULL,
    beat bigint DEFAULT 0 NOT NULL
);
CREATE TABLE numberhub.zones (
    name text NOT NULL COLLATE pg_catalog."C",
    owner bigint DEFAULT 0 NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    first_row bigint DEFAULT 1 NOT NULL,
    last_row bigint DEFAULT 0 NOT NULL,
    snapshot_begun bigint DEFAULT 0 NOT NULL,
    is_live boolean DEFAULT false NOT NULL,
    fault text
)
WITH (fillfactor='50');
INSERT INTO numberhub.format VALUES (1);
INSERT INTO numberhub.journal VALUES ('world', 1, 8291540949843032487, '\x1100b67900caa2e091dc681901ffff030080bab703030767656e65726963000000000000077374617469637301016405000000000876656869636c65730165c80100000000000103616c6c00010876656869636c657301046974656d64ffffffffffffff0fcbd4c5c2dae7afec0718046974656d6400100d');
INSERT INTO numberhub.journal VALUES ('world', 2, -69319735856790363, '\x11018eb2f20300d2a2e091dc681601e6ed8a95b5c7df0105736861726480f0b25200001009');
INSERT INTO numberhub.journal VALUES ('world', 3, 8019890569100674699, '\x1102b0f6c50b00e2a2e091dc680007067374617475651000');
INSERT INTO numberhub.journal VALUES ('world', 4, 5101833941541769580, '\x1103ac80d20c00e4a2e091dc681301057368617264047761766501650474616e6b1000');
INSERT INTO numberhub.journal VALUES ('world', 5, -4778512591527634607, '\x1104bada8e0f00eaa2e091dc680166046a656570016705777265636b1000');
INSERT INTO numberhub.journal VALUES ('world', 6, -6197252942295528501, '\x1105ecfa8f0fae019aa4e091dc68036705777265636b1004');
INSERT INTO numberhub.journal VALUES ('world', 7, -7047377392715852806, '\x1106acc6ff10ae019ea4e091dc681301057368617264000168001001');
INSERT INTO numberhub.journal VALUES ('world', 8, 4820160425320638761, '\x1107dc83a912ae01a0a4e091dc6818046974656d64051003');
INSERT INTO numberhub.journal VALUES ('world', 9, -4974288297488541923, '\x11089e94a916ae01aaa4e091dc681a0767656e65726963011012');
INSERT INTO numberhub.journal VALUES ('world', 10, -5966824704661375518, '\x1109e89bcb18ae01aea4e091dc68');
INSERT INTO numberhub.zones VALUES ('world', 787914567342289337, 2, 1, 10, 0, true, NULL);
ALTER TABLE ONLY numberhub.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (zone, place);
ALTER TABLE ONLY numberhub.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY numberhub.nodes
    ADD CONSTRAINT nodes_session_key UNIQUE (session);
ALTER TABLE ONLY numberhub.zones
    ADD CONSTRAINT zones_pkey PRIMARY KEY (name);
