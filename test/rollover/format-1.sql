BEGIN TRANSACTION;
CREATE TABLE "Trade_cold" (_id text primary key, _date text not null, _pending text not null, _entry text not null, "AsOf" real, "Amount" real, "Desk" text, "At" real, "Open" real);
INSERT INTO "Trade_cold" VALUES('s:a','101','','/w9BByIFVHJhZGVOAEvvxCGOGUNJAl9GbyICaWQiAWEiBEFzT2ZJygEiBkFtb3VudE4AAAAAAAD4PyIERGVzayIB6SICQXREAAAAAAAAFEB7BUEAJAAAJAAH',101.0,1.5,'é',5.0,NULL);
INSERT INTO "Trade_cold" VALUES('n:1152921504606846976','101','','/w9BByIFVHJhZGVOoFrvxCGOGUNJAl9GbyICaWRaEAAAAAAAAAAQIgRBc09mScoBIgZBbW91bnROAAAAAAAAAEAiBExlZ3NBAW8iAW5JAnsBJAABIgRPcGVuVHsFQQAkAAAkAAc=',101.0,2.0,NULL,NULL,1.0);
INSERT INTO "Trade_cold" VALUES('n:3','102','','["Trade",1798287526713001,1,null,false,{"id":3,"AsOf":102,"Amount":4,"Desk":"b"},[]]',102.0,4.0,'b',NULL,NULL);
CREATE TABLE spaceunit_rollover (name text primary key, revision integer not null, state text not null);
INSERT INTO "spaceunit_rollover" VALUES('Trade_cold',4,'{"format":1,"revision":4,"typeName":"Trade","dateProperty":"AsOf","timeZone":"UTC","dates":[{"date":101},{"date":102}],"columns":[{"name":"id","content":"mixed","exists":false},{"name":"AsOf","content":"integer","exists":true},{"name":"Amount","content":"number","exists":true},{"name":"Desk","content":"text","exists":true},{"name":"At","content":"date","exists":true},{"name":"Legs","content":"mixed","exists":false},{"name":"Open","content":"boolean","exists":true}]}');
CREATE INDEX "Trade_cold_date" on "Trade_cold" (_date, _id);
COMMIT;
