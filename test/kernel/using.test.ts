import { expect } from 'chai';
import { startUnit, stopUnits } from '../support/unit.ts';

describe('a module with a top-level using', () => {
  afterEach(stopUnits);

  for (const [keyword, decorator] of [
    ['using', ''],
    ['await using', '@Component'],
  ]) {
    it(`keeps the decorators of "${decorator} class" beside "${keyword}"`, async () => {
      const unit = await startUnit('<context:annotation-config/><bean id="till" class="Till"/>', {
        'till.ts': `
          import { Component, Value } from 'spaceunit';
          const calls: string[] = [];
          ${keyword} held = { [Symbol.dispose]: () => calls.push('disposed') };
          ${decorator} export class Till {
            @Value('5') most!: number;
            calls = calls;
          }`,
      });
      expect({ ...unit.getBean('till') }).to.eql({ most: 5, calls: ['disposed'] });
    });
  }
});
