import {
  ChangeModifiers,
  ChangeSet,
  GigaSpace,
  IdQuery,
  IdsQuery,
  ReadModifiers,
  TakeModifiers,
  WriteModifiers,
} from 'spaceunit';

class Order {
  id = 0;
  total = 0;
}

export async function javaForms(gigaSpace: GigaSpace): Promise<unknown[]> {
  await gigaSpace.write(new Order(), 1000, 0, WriteModifiers.WRITE_ONLY.add(WriteModifiers.ONE_WAY));
  await gigaSpace.writeMultiple([new Order()], 1000, WriteModifiers.UPDATE_ONLY);
  await gigaSpace.change(new IdQuery(Order, 1), new ChangeSet(), ChangeModifiers.ONE_WAY, 1000);
  await gigaSpace.clear(null);
  const some: Order[] = await gigaSpace.takeMultiple(Order, 10, TakeModifiers.FIFO);
  const one: Order | undefined = await gigaSpace.readById(new IdQuery(Order, 1), 1000);
  const routed: Order | undefined = await gigaSpace.readById(Order, 1, 'north', 1000, ReadModifiers.DIRTY_READ);
  const several: (Order | undefined)[] = await gigaSpace.takeByIds(new IdsQuery(Order, [1, 2]));
  const held: Order | undefined = await gigaSpace.readIfExists(new IdQuery(Order, 1));
  const part = await gigaSpace.readById(new IdQuery(Order, 1).setProjections('total'));

  // @ts-expect-error The projection has left it out.
  console.log(part?.id);
  // @ts-expect-error These are the modifiers of another call.
  await gigaSpace.take(Order, 0, ReadModifiers.FIFO);
  // @ts-expect-error A call for several entries has no timeout by position.
  await gigaSpace.readMultiple(Order, 10, 1000);
  // @ts-expect-error Any entry may match.
  console.log((await gigaSpace.read(Object))?.id);
  return [some, one, routed, several, held, part?.total];
}
