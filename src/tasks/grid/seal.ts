import { createHmac, scrypt, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { FORMAT, type Messages } from './protocol.js';

const SIGNATURE_BYTES = 32;

/** Signs and checks all that callers and nodes leave on the server for each other. */
export class Seal {
  private constructor(private readonly key: Buffer) {}

  /** The key is slow to derive, as anyone who can read the server can try out guesses at the secret. */
  static async of(secret: string, gridName: string): Promise<Seal> {
    return new Seal((await promisify(scrypt)(secret, `spaceunit-tasks:${FORMAT}:${gridName}`, 32)) as Buffer);
  }

  /** Differs from secret to secret, so that a node never takes the jobs of a caller with another. */
  get fingerprint(): string {
    return this.#sign('fingerprint', Buffer.alloc(0)).toString('hex', 0, 6);
  }

  /** The kind is signed too: a message of one kind cannot pass for another. */
  close<Kind extends keyof Messages>(kind: Kind, message: Messages[Kind]): Buffer {
    const body = serialize(message);
    return Buffer.concat([this.#sign(kind, body), body]);
  }

  /** Reads nothing of a message whose signature is wrong. */
  open<Kind extends keyof Messages>(kind: Kind, sealed: Buffer): Messages[Kind] | undefined {
    if (sealed.length <= SIGNATURE_BYTES) return undefined;
    const body = sealed.subarray(SIGNATURE_BYTES);
    const isSigned = timingSafeEqual(sealed.subarray(0, SIGNATURE_BYTES), this.#sign(kind, body));
    return isSigned ? (deserialize(body) as Messages[Kind]) : undefined;
  }

  #sign(kind: string, body: Buffer): Buffer {
    return createHmac('sha256', this.key).update(`${kind}\n`).update(body).digest();
  }
}
