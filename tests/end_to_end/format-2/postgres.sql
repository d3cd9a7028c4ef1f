-- What a killed node had stored, as given by pg_dump --inserts, without its session settings.
CREATE SCHEMA numberhub;
CREATE TABLE numberhub.format (
    version bigint NOT NULL,
    identity text DEFAULT ''::text NOT NULL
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
    beat bigint DEFAULT 0 NOT NULL,
    format bigint DEFAULT 1 NOT NULL,
    CONSTRAINT the_database_is_upgraded_so_run_a_newer_numberhub CHECK ((format >= 2))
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
INSERT INTO numberhub.format VALUES (2, '97aab89ae2b9e24d0e6e92c9379c9082');
INSERT INTO numberhub.journal VALUES ('world', 1, 1052092997157981464, '\x1100f6e30100d89aefd3de681f016192adcb0b1901e8070080bab703010767656e657269630000000000000001046974656d64ffffffffffffff0f818dfa9dcbccdcff5418046974656d6400100d');
INSERT INTO numberhub.journal VALUES ('world', 2, 8640203936757361674, '\x1101a0a0a8e10300caa2efd3de681f016190caeaec031601a2e8f6d5afbff80605736861726480f0b2520000220102001009');
INSERT INTO numberhub.journal VALUES ('world', 3, -7487212473239505266, '\x1102c2b39ee30300cea2efd3de681f0161dcaee0ee031602959ff2b399c5c00a04626c756580f0b2520000220203001009');
INSERT INTO numberhub.journal VALUES ('world', 4, -447571042428796826, '\x1103ded696e40300d0a2efd3de681f0161c4cbd8ef031603f284b2ddf4eed20804676f6e6580f0b2520000220304001009');
INSERT INTO numberhub.journal VALUES ('world', 5, -3031353280060161794, '\x11048cfbfae40300d2a2efd3de681f0161ace6bcf0031301057368617264047761766501010474616e6b1000');
INSERT INTO numberhub.journal VALUES ('world', 6, -2981065704233999112, '\x1105ae88e6e50300d4a2efd3de681f0161b6e4a7f1031301057368617264000102001001');
INSERT INTO numberhub.journal VALUES ('world', 7, -2037011587415298485, '\x1106e6e0cce60300d4a2efd3de681f016190be8ef203130204626c7565000103046b6570741000');
INSERT INTO numberhub.journal VALUES ('world', 8, 8118729324823181003, '\x1107eee0ade70300d6a2efd3de681f0161b6baeff203130304676f6e6500010406666f726365641000');
INSERT INTO numberhub.journal VALUES ('world', 9, -5130793266490176488, '\x1108a6e499e80300d8a2efd3de681f0161d2cbdbf303010506737461747565010605777265636b1000');
INSERT INTO numberhub.journal VALUES ('world', 10, 8660759716489690009, '\x110990e7fce80300daa2efd3de681f0161a4b7bef4031301057368617264000107001001');
INSERT INTO numberhub.journal VALUES ('world', 11, -2423983173775090021, '\x110a82abdce90300dca2efd3de681f0161d2889ef50313010573686172640005070662756c6c65741000');
INSERT INTO numberhub.journal VALUES ('world', 12, -1512031520414983319, '\x110b8c94c4ea0300dea2efd3de681f0161eee285f6030605067374617475651000');
INSERT INTO numberhub.journal VALUES ('world', 13, -1671967174688674139, '\x110ce2849eeb0300dea2efd3de681f0161d8ade0f6031404626c75651602fcced680e090f80b04626c756580f0b252c2b396f895a5270c22020d00100c');
INSERT INTO numberhub.journal VALUES ('world', 14, -3667427432177810899, '\x110db0c3f8eb0300e0a2efd3de681f0161a2c1baf7031404626c7565210304626c7565c2b396f895a52722010e001301057368617264000403046b6570741002');
INSERT INTO numberhub.journal VALUES ('world', 15, -1278021149002693784, '\x110e8eddcdec0300e2a2efd3de681f0161bcc68ff8031404676f6e6522030f002004676f6e65ded68ef995a527030406666f726365641004');
INSERT INTO numberhub.journal VALUES ('world', 16, -4355819894056261690, '\x110fbef9a5ed0300e4a2efd3de681f016198d6e7f803030605777265636b1004');
INSERT INTO numberhub.journal VALUES ('world', 17, 9075594931174716296, '\x1110a2a082ee0300e4a2efd3de681f01618281c4f90318046974656d64051003');
INSERT INTO numberhub.journal VALUES ('cave', 6, 3018734479219460123, '\x1105d48ed00300f0a2efd3de681f0161cc95d9fe031b0018046c6f6f7404002502d295dcb6b7a5270362617480c8afa025');
INSERT INTO numberhub.journal VALUES ('.clock a', 1, -2235759437304499309, '\x12bca0d1f907');
INSERT INTO numberhub.nodes VALUES ('a', 1305109652354880324, '127.0.0.1:41059', 'numberhub c9c34bf12e0ab29b a', 2000, true, 11, 2);
INSERT INTO numberhub.zones VALUES ('world', 1305109652354880324, 1, 1, 17, 0, true, NULL);
INSERT INTO numberhub.zones VALUES ('cave', 0, 2, 6, 6, 6, false, NULL);
INSERT INTO numberhub.zones VALUES ('.clock a', 1305109652354880324, 1, 1, 1, 1, false, NULL);
ALTER TABLE ONLY numberhub.format
    ADD CONSTRAINT format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY numberhub.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (zone, place);
ALTER TABLE ONLY numberhub.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY numberhub.nodes
    ADD CONSTRAINT nodes_session_key UNIQUE (session);
ALTER TABLE ONLY numberhub.zones
    ADD CONSTRAINT zones_pkey PRIMARY KEY (name);
