import { type GigaSpace, GigaSpaceContext, RemotingService } from 'spaceunit';
import { Parcel } from '../common/parcel.ts';
import { Tracking } from '../common/tracking.ts';

@RemotingService
export class TrackingService extends Tracking {
  @GigaSpaceContext() gigaSpace!: GigaSpace;

  override async priceOf(depot: string, id: number): Promise<number | undefined> {
    const parcel = await this.gigaSpace.read(new Parcel({ depot, id, status: 'priced' }), { timeout: 30_000 });
    return parcel?.cents;
  }
}
