import { type DateRollover, type Decimal, SQLQuery } from 'spaceunit';
import { gigaSpace, Trade, Tweet, typeOf } from './model.js';

declare const rollover: DateRollover;

const all = await gigaSpace.aggregate(Trade, {
  trades: { count: '*' },
  fees: { count: 'fee' },
  total: { sum: 'quantity' },
  cents: { sum: 'cents' },
  mean: { average: 'cents' },
  first: { min: 'at' },
  city: { max: 'buyer.address.city' },
  price: { max: 'fills[*].price' },
  limit: { max: 'limits.daily' },
  other: { max: 'extra.any.thing' },
  quoted: { max: '`id`' },
});
typeOf(all).is<{
  trades: number;
  fees: number;
  total: number | null;
  cents: bigint | null;
  mean: number | null;
  first: Date | null;
  city: string | null;
  price: number | null;
  limit: number | null;
  other: unknown;
  quoted: unknown;
}>();

// A group is never empty, so only an optional property can give null.
typeOf(
  await gigaSpace.aggregate(
    new SQLQuery(Trade),
    { total: { sum: 'quantity' }, fees: { sum: 'fee' }, last: { max: 'at' } },
    { groupBy: ['symbol', 'reverses.id'] },
  ),
).is<{ total: number; fees: number | null; last: Date; symbol: string; 'reverses.id': number | null }[]>();
typeOf(await rollover.aggregate(Tweet, { likes: { sum: 'likes' } }, { groupBy: ['language'] })).is<
  { likes: number; language: 'en' | 'de' | null }[]
>();
typeOf(await gigaSpace.aggregate(Trade, { n: { count: '*' } }, { groupBy: [] })).is<{ n: number }[]>();
typeOf(await gigaSpace.aggregate(Trade, { n: { count: '*' } }, { isolation: 'dirty-read' })).is<{ n: number }>();

typeOf(await gigaSpace.aggregate('Tweet', { total: { sum: 'a' }, top: { max: 'b.c' } }, { groupBy: ['d'] })).is<
  { total: number | bigint | Decimal | null; top: unknown; d: unknown }[]
>();

// @ts-expect-error
await gigaSpace.aggregate(Trade, { total: { sum: 'quantiy' } });
// @ts-expect-error
await gigaSpace.aggregate(Trade, { total: { sum: '*' } });
// @ts-expect-error
await gigaSpace.aggregate(Trade, { total: { median: 'quantity' } });
// @ts-expect-error
await gigaSpace.aggregate(Trade, { top: { max: 'fills[*].prize' } });
// @ts-expect-error
await gigaSpace.aggregate(Trade, { n: { count: '*' } }, { groupBy: ['symbl'] });
// @ts-expect-error
await rollover.aggregate(Tweet, { top: { max: 'like' } });
