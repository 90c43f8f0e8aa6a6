// The ceiling: the producer inserts for itself, with nothing in between.
import { bare } from '../databases/mongo.js';

export const count = 100_000;
export const open = ({ mongo }, setting) => bare(mongo, setting);
