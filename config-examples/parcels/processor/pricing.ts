import { EventTemplate, Polling, SpaceDataEvent } from 'spaceunit';
import { Parcel } from '../common/parcel.ts';

@Polling()
export class Pricing {
  @EventTemplate()
  unpriced(): Parcel {
    return new Parcel({ status: 'new' });
  }

  /** What it returns is written back in the transaction that took the parcel. */
  @SpaceDataEvent()
  price(parcel: Parcel): Parcel {
    parcel.cents = 300 + 50 * parcel.kilos!;
    parcel.status = 'priced';
    return parcel;
  }
}
