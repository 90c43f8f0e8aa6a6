import { Component, ExecutorProxy, type GigaSpace, GigaSpaceContext, PostPrimary, type Remote } from 'spaceunit';
import { Parcel } from '../common/parcel.ts';
import { Tracking } from '../common/tracking.ts';

@Component()
export class Feeder {
  @GigaSpaceContext() gigaSpace!: GigaSpace;
  @ExecutorProxy() tracking!: Remote<Tracking>;

  @PostPrimary()
  async feed(): Promise<void> {
    const depots = ['Leeds', 'Lyon', 'Linz'];
    const parcels = depots.map((depot, at) => new Parcel({ id: at + 1, depot, kilos: 2 * (at + 1), status: 'new' }));
    await this.gigaSpace.writeMultiple(parcels);
    for (const { depot, id } of parcels) {
      console.log(`Parcel ${id} from ${depot} costs ${await this.tracking.priceOf(depot!, id!)} cents.`);
    }
  }
}
