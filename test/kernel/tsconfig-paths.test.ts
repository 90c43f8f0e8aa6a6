import { expect } from 'chai';
import { startFailure, startUnit, stopUnits } from '../support/unit.ts';

const BEAN = '<bean id="shop" class="./src/shop.ts#Shop"/>';
const shop = (specifier) => `import { price } from '${specifier}'; export class Shop { price = price; }`;
const tsconfig = (compilerOptions) => JSON.stringify({ compilerOptions });
const priceIn = async (files) => (await startUnit(BEAN, files)).getBean('shop').price;

describe('the paths of tsconfig.json', () => {
  afterEach(stopUnits);

  for (const specifier of ['@lib/prices', '@lib/prices/index.js', '#prices', 'src/lib/prices']) {
    it(`resolve "${specifier}", from a file with comments that another extends`, async () => {
      const files = {
        'tsconfig.json': '\uFEFF{ "extends": "./config/base.json", /* shared */ }',
        'config/base.json': tsconfig({
          baseUrl: '..',
          paths: { '@lib/*': ['nowhere/*', 'src/lib/*'], '#prices': ['src/lib/prices/index.ts'] },
        }),
        'src/lib/prices/index.ts': 'export const price: number = 7;',
        'src/shop.ts': shop(specifier),
      };
      expect(await priceIn(files)).to.equal(7);
    });
  }

  it('give class="…" the same class as a relative path', async () => {
    const unit = await startUnit(`${BEAN}<bean id="other" class="@/shop#Shop"/>`, {
      'tsconfig.json': tsconfig({ paths: { '@/*': ['./src/*'] } }),
      'src/shop.ts': 'export class Shop {}',
    });
    expect(unit.getBean('other').constructor).to.equal(unit.getBean('shop').constructor);
  });

  it('hide neither a package behind its declarations, nor a module of Node.js', async () => {
    const files = {
      'tsconfig.json': tsconfig({ paths: { '*': ['./types/*'] } }),
      'types/prices.d.ts': 'export const price: number;',
      'types/path.ts': `throw new Error('loaded');`,
      'node_modules/prices/index.js': 'exports.price = 3;',
      'src/shop.ts': `import 'path'; ${shop('prices')}`,
    };
    expect(await priceIn(files)).to.equal(3);
  });

  it('that cannot be read stop only a unit that needs them', async () => {
    const files = { 'tsconfig.json': '{ "extends": "@company/tsconfig" }', 'src/prices.ts': 'export const price = 1;' };
    expect(await priceIn({ ...files, 'src/shop.ts': shop('./prices') })).to.equal(1);
    const { message } = await startFailure(BEAN, { ...files, 'src/shop.ts': shop('@/prices') });
    expect(message).to.match(/tsconfig\.json cannot be read.*@company\/tsconfig/);
  });
});
