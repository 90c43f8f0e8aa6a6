import { SpaceClass, SpaceId, SpaceRouting } from 'spaceunit';

@SpaceClass()
export class Parcel {
  @SpaceId() id?: number;
  @SpaceRouting() depot?: string;
  kilos?: number;
  status?: 'new' | 'priced';
  cents?: number;

  constructor(values: Partial<Parcel> = {}) {
    Object.assign(this, values);
  }
}
