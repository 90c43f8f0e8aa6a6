-- An archive of a type that declares no id. It was stamped in 2100.
CREATE TABLE _spaceunit (name varchar(64) PRIMARY KEY, value bigint);
INSERT INTO _spaceunit VALUES ('stamp', 4102444800000001);
CREATE TABLE t (
  _id bigint PRIMARY KEY COMMENT 'spaceunit integer',
  _spaceunit_stamp bigint COMMENT 'spaceunit format 2, type t',
  id bigint COMMENT 'spaceunit integer',
  v bigint COMMENT 'spaceunit integer'
);
INSERT INTO t VALUES (1, 4102444800000000, 1, 1), (2, 4102444800000001, 2, 1);
