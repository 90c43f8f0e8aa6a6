import { Routing } from 'spaceunit';

/** What the feeder knows of the processor's service. A call goes to the partition of its depot. */
export class Tracking {
  @Routing
  priceOf(_depot: string, _id: number): Promise<number | undefined> {
    throw new Error('The processor implements this');
  }
}
