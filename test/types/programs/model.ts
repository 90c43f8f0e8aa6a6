import { documentType, type GigaSpace, SpaceClass, SpaceId, SpaceIndex } from 'spaceunit';

@SpaceClass()
export class Trade {
  @SpaceId id = 0;
  @SpaceIndex({ unique: true }) symbol = '';
  quantity = 0;
  cents = 0n;
  fee?: number;
  at = new Date();
  buyer = { name: '', address: { city: '', zip: 0 } };
  fills: { price: number }[] = [];
  limits = new Map<string, number>();
  extra: unknown;
  reverses?: Trade;

  isLarge() {
    return this.quantity > 100;
  }
}

export class Invoice {
  number = '';
}

export interface TweetProperties {
  id: number;
  text: string;
  likes: number;
  language?: 'en' | 'de';
}

export const Tweet = documentType<TweetProperties>('Tweet');

export declare const gigaSpace: GigaSpace;

type Flat<T> = T extends readonly (infer Element)[] ? Flat<Element>[] : { [Name in keyof T]: T[Name] };
type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `typeOf(value).is<T>()` compiles only if the value has exactly that type: neither `any`, nor a wider or narrower one. */
export declare function typeOf<Actual>(value: Actual): {
  is<Expected>(...mismatch: Same<Flat<Actual>, Flat<Expected>> extends true ? [] : [actual: Actual]): void;
};
