import {
  type DateRollover,
  GigaSpace,
  type ProcessingUnit,
  type ReadOptions,
  SpaceDocument,
  SQLQuery,
} from 'spaceunit';
import { gigaSpace, Trade, Tweet, type TweetProperties, typeOf } from './model.js';

type TweetDocument = SpaceDocument<TweetProperties>;
declare const rollover: DateRollover;
declare const unit: ProcessingUnit;
declare const name: string;

// The check itself can fail.
// @ts-expect-error
typeOf(JSON.parse('1')).is<number>();
// @ts-expect-error
typeOf(new Trade().fee).is<number>();

// A class
typeOf(await gigaSpace.read(Trade)).is<Trade | undefined>();
typeOf(await gigaSpace.take(new Trade())).is<Trade | undefined>();
typeOf(await gigaSpace.readMultiple(new SQLQuery(Trade, 'id > ?').setParameter(1, 0))).is<Trade[]>();
typeOf(await gigaSpace.readById(Trade, 1)).is<Trade | undefined>();
typeOf(await gigaSpace.readByIds(Trade, [1])).is<(Trade | undefined)[]>();
typeOf((await gigaSpace.write(new Trade(), { returnPrevious: true })).previous).is<Trade | undefined>();
typeOf(await rollover.readMultiple(new SQLQuery(Trade))).is<Trade[]>();
for await (const trade of gigaSpace.iterator(Trade)) typeOf(trade).is<Trade>();
typeOf(unit.getBean(GigaSpace)).is<GigaSpace>();

// A typed document
const tweet = new SpaceDocument(Tweet, { id: 1, text: '', likes: 0, language: 'en' });
typeOf(tweet).is<TweetDocument>();
typeOf(await gigaSpace.takeMultiple(Tweet)).is<TweetDocument[]>();
typeOf(await gigaSpace.takeMultiple(new SQLQuery(Tweet, 'likes > 1'))).is<TweetDocument[]>();
typeOf(await gigaSpace.takeMultiple(new SQLQuery<TweetDocument>('Tweet'))).is<TweetDocument[]>();
typeOf(await gigaSpace.takeMultiple(new SpaceDocument(Tweet).setProperty('likes', 0))).is<TweetDocument[]>();
typeOf(await gigaSpace.takeMultiple(new SpaceDocument<TweetProperties>('Tweet'))).is<TweetDocument[]>();
typeOf(await gigaSpace.takeById(Tweet, 1)).is<TweetDocument | undefined>();
typeOf(await gigaSpace.readById<TweetDocument>('Tweet', 1)).is<TweetDocument | undefined>();
typeOf((await gigaSpace.write(tweet, { returnPrevious: true })).previous).is<TweetDocument | undefined>();
typeOf(await rollover.readMultiple(Tweet)).is<TweetDocument[]>();
await gigaSpace.registerType({ typeName: Tweet, idProperty: 'id' });
// @ts-expect-error A property is missing.
new SpaceDocument(Tweet, { id: 1, text: '' });
// @ts-expect-error A property is misspelt.
new SpaceDocument(Tweet, { id: 1, text: '', likes: 0, langauge: 'en' });
// @ts-expect-error
(await gigaSpace.read(Tweet))?.getProperty('txet');

// An untyped document
typeOf(await gigaSpace.readMultiple('Tweet')).is<SpaceDocument[]>();
typeOf(await gigaSpace.readMultiple(new SQLQuery('Tweet'))).is<SpaceDocument[]>();
typeOf(await gigaSpace.readMultiple(new SpaceDocument('Tweet', { likes: 0 }))).is<SpaceDocument[]>();
typeOf(await gigaSpace.readMultiple(new SpaceDocument(name, { likes: 0 }))).is<SpaceDocument[]>();
typeOf(await gigaSpace.readById('Tweet', 1)).is<SpaceDocument | undefined>();
typeOf(new SpaceDocument('Tweet', { likes: 0 }).getProperty('likes')).is<number>();
export const documents: SpaceDocument[] = [new SpaceDocument('Tweet', { likes: 0 })];

// Projections
typeOf(await gigaSpace.readMultiple(Trade, { projections: ['id', 'fee'] })).is<{ id: number; fee?: number }[]>();
typeOf(await gigaSpace.take(new SQLQuery(Trade).setProjections('symbol'))).is<{ symbol: string } | undefined>();
typeOf(await gigaSpace.takeById(Trade, 1, { projections: ['at'] })).is<{ at: Date } | undefined>();
typeOf(await rollover.readMultiple(Trade, { projections: ['id'] })).is<{ id: number }[]>();
for await (const part of gigaSpace.iterator(Trade, { projections: ['id'] })) typeOf(part).is<{ id: number }>();
const [nested] = await gigaSpace.readMultiple(Trade, { projections: ['buyer.address.city', 'reverses.id'] });
typeOf(nested.buyer.address).is<{ city: string }>();
typeOf(nested.reverses).is<{ id: number } | undefined>();
const [text] = await gigaSpace.readMultiple(new SQLQuery(Tweet).setProjections('text'));
typeOf(text.properties).is<{ text: string }>();

const symbols = new SQLQuery(Trade).setProjections('symbol');
typeOf(await gigaSpace.readMultiple(symbols, { projections: ['id'] })).is<{ id: number }[]>();
typeOf(await gigaSpace.readMultiple(symbols, { projections: [] })).is<Trade[]>();
typeOf(await gigaSpace.readMultiple(symbols.setProjections('id'))).is<{ id: number }[]>();
typeOf(await gigaSpace.readMultiple(symbols.setProjections())).is<Trade[]>();
typeOf(await gigaSpace.readMultiple(new SQLQuery('Tweet').setProjections('any.thing'))).is<SpaceDocument[]>();
typeOf(await gigaSpace.readMultiple('Tweet', { projections: ['any.thing'] })).is<SpaceDocument[]>();
// @ts-expect-error
await gigaSpace.read(Trade, { projections: ['id', 'symbl'] });
// @ts-expect-error
await gigaSpace.readById(Trade, 1, { projections: ['buyer.adress'] });
// @ts-expect-error
await gigaSpace.read(Trade, { projections: ['isLarge'] });
// @ts-expect-error
new SQLQuery(Tweet).setProjections('txet');
// @ts-expect-error
await rollover.readMultiple(Tweet, { projections: ['txet'] });

// Code that is generic, or whose paths are known only at run time
export function find<T extends object>(type: new () => T, options: ReadOptions): Promise<T | undefined> {
  return gigaSpace.readById(type, 1, options);
}
export function wrap<P extends object>(properties: P): SpaceDocument<P> {
  return new SpaceDocument(name, properties);
}
typeOf(await gigaSpace.readMultiple(Trade, { projections: [name] })).is<Trade[]>();
export const queries: SQLQuery<object>[] = [symbols, new SQLQuery(Tweet), new SQLQuery('Tweet')];
