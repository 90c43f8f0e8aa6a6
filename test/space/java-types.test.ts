import { expect } from 'chai';
import {
  FifoSupport,
  SpaceClass,
  SpaceDocument,
  SpaceExclude,
  SpaceId,
  SpaceIndex,
  SpaceIndexType,
  SpaceProperty,
  SpaceTypeDescriptorBuilder,
  SQLQuery,
  UniqueConstraintError,
  WriteModifiers,
} from 'spaceunit';
import { describeEachEngine, expectRejection } from '../support/spaces.js';

@SpaceClass({ fifoSupport: FifoSupport.ALL })
class Parcel {
  code;
  label;
  @SpaceProperty({ nullValue: '-1' }) weight = -1;
  @SpaceIndex({ type: SpaceIndexType.NONE, unique: true }) depot;
  @SpaceExclude seen = [];

  constructor(properties = {}) {
    Object.assign(this, properties);
  }

  @SpaceId
  getCode() {
    return this.code;
  }

  @SpaceIndex({ type: SpaceIndexType.EXTENDED, unique: true })
  getLabel() {
    return this.label;
  }
}

describeEachEngine("Java's annotations", (open) => {
  it('mean the property when they are on its getter', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([
      new Parcel({ code: 'a', label: 'x', depot: 1 }),
      new Parcel({ code: 'b', depot: 1 }),
    ]);

    expect((await gigaSpace.readById(Parcel, 'a')).label).to.equal('x');
    await expectRejection(gigaSpace.write(new Parcel({ code: 'c', label: 'x' })), UniqueConstraintError);
  });

  it('have a null value match anything, stay out of a partial update, and come back', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([new Parcel({ code: 'a', weight: 3 }), new Parcel({ code: 'b' })]);
    await gigaSpace.write(new Parcel({ code: 'a', label: 'x' }), WriteModifiers.PARTIAL_UPDATE);

    expect((await gigaSpace.readMultiple(new Parcel())).map(({ weight }) => weight)).to.eql([3, -1]);
    expect(await gigaSpace.count(new SQLQuery(Parcel, 'weight IS NULL'))).to.equal(1);
  });

  it('keep an excluded property out of the space and of templates', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(new Parcel({ code: 'a', seen: [() => 'no space could store this'] }));

    expect((await gigaSpace.read(new Parcel({ seen: ['other'] }))).seen).to.eql([]);
    expect((await gigaSpace.read(new SpaceDocument('Parcel'))).containsProperty('seen')).to.equal(false);
  });
});

describeEachEngine('A type descriptor', (open) => {
  const product = new SpaceTypeDescriptorBuilder('Product')
    .idProperty('number', true)
    .addFixedProperty('price', Number)
    .addPropertyIndex('name', SpaceIndexType.BASIC, true)
    .addPathIndex('maker.city', SpaceIndexType.EXTENDED)
    .create();

  it('declares a type, which the type manager does not know before', async () => {
    const { gigaSpace } = await open();
    const manager = gigaSpace.getTypeManager();
    expect(gigaSpace.getSpace().getName()).to.equal(gigaSpace.space.name);
    await gigaSpace.count('Product');
    expect(await manager.getTypeDescriptor('Product')).to.equal(undefined);
    await manager.registerTypeDescriptor(product);

    const found = await manager.getTypeDescriptor('Product');
    expect([found.getIdPropertyName(), found.getRoutingPropertyName()]).to.eql(['number', 'number']);
    const written = new SpaceDocument('Product', { name: 'anvil' });
    await gigaSpace.write(written);
    expect(written.getProperty('number')).to.be.a('string');
    await expectRejection(gigaSpace.write(new SpaceDocument('Product', { name: 'anvil' })), UniqueConstraintError);
    const [plan] = await gigaSpace.explain(new SQLQuery('Product', "maker.city = 'Oslo'"));
    expect(plan.indexes).to.eql(['maker.city']);
  });

  it('warns once of a value against a fixed type, and stores it', async () => {
    const { gigaSpace, logger } = await open({ types: [product] });
    for (const price of [1, null, '2', '3'])
      await gigaSpace.write(new SpaceDocument('Product', { price, name: `n${price}` }));

    expect(logger.lines.filter(({ message }) => message.includes('declared as number, but a string'))).to.have.length(
      1,
    );
    expect(await gigaSpace.count('Product')).to.equal(4);
  });

  it('inherits from a supertype, whose queries match it', async () => {
    const { gigaSpace } = await open({ types: [product, new SpaceTypeDescriptorBuilder('Tool', product).create()] });
    await gigaSpace.write(new SpaceDocument('Tool', { number: 'n1' }));

    expect((await gigaSpace.readById('Product', 'n1')).getTypeName()).to.equal('Tool');
    expect(await gigaSpace.count('Product')).to.equal(1);
  });
});

describe('A type descriptor', () => {
  it('refuses by name what a type cannot have', () => {
    const builder = new SpaceTypeDescriptorBuilder('Product');
    expect(() => builder.sequenceNumberProperty('n')).to.throw(/sequenceNumberProperty is not supported/);
    expect(() => builder.documentWrapperClass(Parcel)).to.throw(/documentWrapperClass is not supported/);
    expect(() => builder.broadcast(true)).to.throw(/broadcast is not supported/);
    expect(() => builder.addPropertyIndex('name', true)).to.throw(/indexType must be one of/);
  });
});
