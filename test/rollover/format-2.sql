BEGIN TRANSACTION;
CREATE TABLE "Trade_cold" (_id text primary key, _date text not null, _pending text not null, _entry text not null, "id" text, "AsOf" real, "Amount" real);
INSERT INTO "Trade_cold" VALUES('101/s:a','101','','["Trade",1798685982079000,1,null,false,{"id":"a","AsOf":101,"Amount":1},[]]','a',101.0,1.0);
INSERT INTO "Trade_cold" VALUES('102/s:a','102','','["Trade",1798685982459000,1,null,false,{"id":"a","AsOf":102,"Amount":2},[]]','a',102.0,2.0);
INSERT INTO "Trade_cold" VALUES('102/n:3','102','','["Trade",1798685982477000,1,null,false,{"id":3,"AsOf":102,"Amount":4},[]]',NULL,102.0,4.0);
CREATE TABLE spaceunit_rollover (name text primary key, revision integer not null, state text not null);
INSERT INTO "spaceunit_rollover" VALUES('Trade_cold',5,'{"format":2,"revision":5,"typeName":"Trade","dateProperty":"AsOf","timeZone":"UTC","dates":[{"date":101},{"date":102}],"columns":[{"name":"id","content":"mixed","exists":true},{"name":"AsOf","content":"integer","exists":true},{"name":"Amount","content":"integer","exists":true}]}');
CREATE INDEX "Trade_cold_date" on "Trade_cold" (_date, _id);
COMMIT;
