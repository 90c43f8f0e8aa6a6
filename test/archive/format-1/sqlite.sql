CREATE TABLE "Event" ("id" PRIMARY KEY NOT NULL, "_spaceunit_stamp" /* spaceunit format 1, type Event */ INTEGER, "v");
INSERT INTO "Event" VALUES (1, 4102444800000000, 1);
INSERT INTO "Event" VALUES (2, 4102444800000001, 1);
CREATE TABLE "Tweet" ("Id" PRIMARY KEY NOT NULL, "_spaceunit_stamp" /* spaceunit format 1, type Tweet */ INTEGER, "Text");
INSERT INTO "Tweet" VALUES ('a', 4102444800000002, 'old');
