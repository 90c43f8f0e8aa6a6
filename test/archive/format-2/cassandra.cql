CREATE KEYSPACE sample WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': '1'} AND durable_writes = true;
CREATE TABLE sample."_spaceunit" ( name text PRIMARY KEY, value bigint ) WITH comment = 'spaceunit format 1';
CREATE TABLE sample."Event" ( "_id" text, "_spaceunit_id_kind" text, "_spaceunit_text_code" text, code decimal, id decimal, PRIMARY KEY ("_id", "_spaceunit_id_kind") ) WITH comment = 'spaceunit format 2';
CREATE TABLE sample."Plain" ( "_id" text, "_spaceunit_id_kind" text, code decimal, id decimal, PRIMARY KEY ("_id", "_spaceunit_id_kind") ) WITH comment = 'spaceunit format 2';
INSERT INTO sample."_spaceunit" (name, value) VALUES ('stamp', 4102444800000003) USING TIMESTAMP 4102444800000003;
INSERT INTO sample."Event" ("_id", "_spaceunit_id_kind", id, code) VALUES ('1', 'number', 1, 200) USING TIMESTAMP 4102444800000000;
INSERT INTO sample."Event" ("_id", "_spaceunit_id_kind", id, "_spaceunit_text_code") VALUES ('2', 'number', 2, 'timeout') USING TIMESTAMP 4102444800000001;
INSERT INTO sample."Plain" ("_id", "_spaceunit_id_kind", id, code) VALUES ('1', 'number', 1, 200) USING TIMESTAMP 4102444800000002;
INSERT INTO sample."Plain" ("_id", "_spaceunit_id_kind", id, code) VALUES ('2', 'number', 2, 500) USING TIMESTAMP 4102444800000003;
