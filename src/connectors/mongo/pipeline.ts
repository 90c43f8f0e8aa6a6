import { BSON, type Document } from 'mongodb';
import { messageOf, SpaceUnitError } from '../../common/errors.js';
import type { Mapping } from '../mapping.js';
import type { Load } from '../tables.js';
import { keyFieldOf } from './values.js';

/** The mapping's own pipeline, then its filters, then this partition's slice. */
export function pipelineOf(mapping: Mapping, load: Load): Document[] {
  const own = mapping.query === undefined ? [] : (parse(mapping.query, true) as Document[]);
  const filters = [mapping.where, load.where].flatMap((text) => (text ? [parse(text, false)] : []));
  return [...own, ...filters.concat(sliceOf(mapping, load) ?? []).map(($match) => ({ $match }))];
}

function sliceOf(mapping: Mapping, { idProperty, routingProperty, numberOfPartitions, partitionNumber }: Load) {
  if (numberOfPartitions === 1 || routingProperty === undefined || routingProperty.includes(', ')) return undefined;
  const field = routingProperty === idProperty ? keyFieldOf(mapping, idProperty) : mapping.columnOf(routingProperty);
  if (!mapping.keepsIntegers(field)) return undefined;
  const conditions = [
    { $mod: [numberOfPartitions, partitionNumber - 1] },
    { $mod: [numberOfPartitions, 1 - partitionNumber] },
    // These are judged on arrival: all but integers, and the integers that have no absolute value of their width.
    { $not: { $type: ['int', 'long'] } },
    { $in: [-(2 ** 31), BSON.Long.MIN_VALUE] },
  ];
  return { $or: conditions.map((condition) => ({ [field]: condition })) };
}

function parse(text: string, isPipeline: boolean): Document {
  const wanted = isPipeline ? 'a pipeline, such as [{"$limit": 10}]' : 'a filter, such as {"age": {"$gt": 30}}';
  try {
    const parsed: unknown = BSON.EJSON.parse(text, { relaxed: false });
    if (isPipeline ? Array.isArray(parsed) : parsed?.constructor === Object) return parsed as Document;
  } catch (cause) {
    throw new SpaceUnitError(`${text} must be the JSON of ${wanted}: ${messageOf(cause)}`, { cause });
  }
  throw new SpaceUnitError(`${text} must be the JSON of ${wanted}`);
}
