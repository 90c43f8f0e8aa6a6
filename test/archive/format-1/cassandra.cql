CREATE KEYSPACE sample WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': '1'} AND durable_writes = true;
CREATE TABLE sample."Event" ( id varint PRIMARY KEY, v decimal ) WITH comment = 'spaceunit format 1';
CREATE TABLE sample."Tweet" ( "Id" text PRIMARY KEY, "Text" text ) WITH comment = 'spaceunit format 1';
INSERT INTO sample."Event" JSON '{"id": 2, "v": 1}' USING TIMESTAMP 4102444800000001;
INSERT INTO sample."Event" JSON '{"id": 1, "v": 1}' USING TIMESTAMP 4102444800000000;
INSERT INTO sample."Tweet" JSON '{"\"Id\"": "a", "\"Text\"": "old"}' USING TIMESTAMP 4102444800000002;
