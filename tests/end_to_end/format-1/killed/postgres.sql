-- What a killed node had stored, as given by pg_dump --inserts, without its session settings.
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
INSERT INTO numberhub.journal VALUES ('world', 1, 977884024496472018, '\x110084cb0100a0a3ebd3de681901e8070080bab703010767656e657269630000000000000001046974656d64ffffffffffffff0fcca48c95dc97b9f1940118046974656d6400100d');
INSERT INTO numberhub.journal VALUES ('world', 2, -8821163138247315, '\x1101f4a3d0e1030092abebd3de681601acfda891c598a70405736861726480f0b25200001009');
INSERT INTO numberhub.journal VALUES ('world', 3, 5234258728668971074, '\x1102c487fee3030096abebd3de681602db95b1c7edbfe60204626c756580f0b25200001009');
INSERT INTO numberhub.journal VALUES ('world', 4, 163887762412883689, '\x1103cad6a9e503009aabebd3de681603c58dc3b5febea10104676f6e6580f0b25200001009');
INSERT INTO numberhub.journal VALUES ('world', 5, -4380658680339119386, '\x1104a2dcc3e603009cabebd3de681301057368617264047761766501010474616e6b1000');
INSERT INTO numberhub.journal VALUES ('world', 6, 2752801312785528088, '\x1105f8c5e9e703009eabebd3de681301057368617264000102001001');
INSERT INTO numberhub.journal VALUES ('world', 7, -7301444425915240768, '\x1106c0daeee80300a0abebd3de68130204626c7565000103046b6570741000');
INSERT INTO numberhub.journal VALUES ('world', 8, -7817446903972789118, '\x1107f89bf0e90300a2abebd3de68130304676f6e6500010406666f726365641000');
INSERT INTO numberhub.journal VALUES ('world', 9, -8785131510567248900, '\x1108d2ee8aeb0300a6abebd3de68010506737461747565010605777265636b1000');
INSERT INTO numberhub.journal VALUES ('world', 10, -4217795790301467897, '\x1109d0818aec0300a8abebd3de681301057368617264000107001001');
INSERT INTO numberhub.journal VALUES ('world', 11, -5709592760982985470, '\x110ac69d86ed0300aaabebd3de6813010573686172640002070662756c6c65741000');
INSERT INTO numberhub.journal VALUES ('world', 12, -4220181399078680111, '\x110bcaaca5ee0300acabebd3de681404626c75651602fae3cfa28882810604626c756580f0b252c487f6f895a5270b100c');
INSERT INTO numberhub.journal VALUES ('world', 13, -8948489945273725998, '\x110c9ef9a8ef0300aeabebd3de681404676f6e6515cad6a1fa95a527030406666f726365641004');
INSERT INTO numberhub.journal VALUES ('world', 14, -6191615450512845805, '\x110dcaefaaf00300b0abebd3de68030605777265636b1004');
INSERT INTO numberhub.journal VALUES ('world', 15, 1316098363849753919, '\x110ef2a1adf10300b2abebd3de6818046974656d64051003');
INSERT INTO numberhub.journal VALUES ('cave', 4, 7825871476925663593, '\x1103e6ec8b0200bcabebd3de681b0018046c6f6f740400');
INSERT INTO numberhub.nodes VALUES ('a', 5483929266447570737, '127.0.0.1:37957', 'numberhub b8d8a044f5c5c494 a', 2000, true, 11);
INSERT INTO numberhub.zones VALUES ('world', 5483929266447570737, 1, 1, 15, 0, true, NULL);
INSERT INTO numberhub.zones VALUES ('cave', 0, 2, 4, 4, 4, false, NULL);
ALTER TABLE ONLY numberhub.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (zone, place);
ALTER TABLE ONLY numberhub.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY numberhub.nodes
    ADD CONSTRAINT nodes_session_key UNIQUE (session);
ALTER TABLE ONLY numberhub.zones
    ADD CONSTRAINT zones_pkey PRIMARY KEY (name);
