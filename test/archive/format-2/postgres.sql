-- An archive of a type that declares no id. It was stamped in 2100.
CREATE TABLE _spaceunit (name varchar(64) PRIMARY KEY, value bigint);
INSERT INTO _spaceunit VALUES ('stamp', 4102444800000001);
CREATE TABLE t (_id bigint PRIMARY KEY, _spaceunit_stamp bigint, id bigint, v bigint);
COMMENT ON COLUMN t._id IS 'spaceunit integer';
COMMENT ON COLUMN t._spaceunit_stamp IS 'spaceunit format 2, type t';
COMMENT ON COLUMN t.id IS 'spaceunit integer';
COMMENT ON COLUMN t.v IS 'spaceunit integer';
INSERT INTO t VALUES (1, 4102444800000000, 1, 1), (2, 4102444800000001, 2, 1);
