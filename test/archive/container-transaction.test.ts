import { join } from 'node:path';
import { expect } from 'chai';
import { ArchivePollingContainer, SpaceDocument, SqliteArchiveOperationHandler, UnavailableError } from 'spaceunit';
import { closeSpaces, item, openSpace, temporaryFolder } from '../support/spaces.js';
import { recordingLogger } from '../support/unit.js';

describe("an archive container's transaction", () => {
  afterEach(closeSpaces);

  /** Archives one entry, with a function that writes a note to the space and fails the first time. Counts the notes. */
  async function notesLeft(properties, optionsFor) {
    const { gigaSpace } = await openSpace();
    await gigaSpace.write(item(1, properties));
    let calls = 0;
    const note = async () => {
      await gigaSpace.write(new SpaceDocument('Note', { id: ++calls }));
      if (calls === 1) throw new UnavailableError('Not yet');
    };
    const options = optionsFor({ file: join(temporaryFolder(), 'archive.db') }, note);
    const container = new ArchivePollingContainer({
      gigaSpace,
      template: 'Item',
      logger: recordingLogger(),
      ...options,
    });
    await container.start();
    await container.idle();
    await container.destroy();
    await options.archiveHandler.destroy();
    expect(calls).to.equal(2);
    return gigaSpace.count('Note');
  }

  it('is joined by a subclass of a built-in handler', async () => {
    const optionsFor = (settings, note) => {
      class Noting extends SqliteArchiveOperationHandler {
        archive(entries, context) {
          return super.archive(entries, context).then(note);
        }
      }
      return { archiveHandler: new Noting(settings) };
    };
    expect(await notesLeft({}, optionsFor)).to.equal(1);
  });

  it('is joined by the exception handler beside a built-in handler', async () => {
    const optionsFor = (settings, note) => ({
      archiveHandler: new SqliteArchiveOperationHandler(settings),
      exceptionHandler: note,
    });
    expect(await notesLeft({ refused: NaN }, optionsFor)).to.equal(1);
  });
});
