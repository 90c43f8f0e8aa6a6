import { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { TransactionManager } from '../../space/transactions/transaction-manager.js';

/**
 * Supplies harmless objects in the place of a container's beans, so that its constructor, which starts nothing, can
 * judge the other options while no bean of the unit exists.
 */
export function withStandIns(construct: (beans: object) => unknown): void {
  const space = new EmbeddedSpace({ name: 'stand-in' });
  try {
    construct({
      gigaSpace: new GigaSpace({ space }),
      // The real manager's timeout is not known yet, so this one must rule nothing out.
      transactionManager: new TransactionManager({ defaultTimeout: Infinity }),
      template: 'Entry',
      listener: () => {},
      methodName: undefined,
      archiveHandler: { archive() {}, supportsBatchArchiving: () => true },
    });
  } finally {
    void space.destroy();
  }
}
