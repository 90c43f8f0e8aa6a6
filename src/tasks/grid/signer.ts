import { createHmac, scrypt, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { FORMAT, type Messages } from './protocol.js';

const SIGNATURE_BYTES = 32;

/** Signs and checks all that callers and nodes leave on the server for each other. */
export class Signer {
  private constructor(private readonly key: Buffer) {}

  /** The key is slow to derive, as anyone who can read the server can try out guesses at the secret. */
  static async of(secret: string, gridName: string): Promise<Signer> {
    return new Signer((await promisify(scrypt)(secret, `spaceunit-tasks:${FORMAT}:${gridName}`, 32)) as Buffer);
  }

  /** Differs from secret to secret, so that a node never takes the jobs of a caller with another. */
  get fingerprint(): string {
    return this.#hmac('fingerprint', Buffer.alloc(0)).toString('hex', 0, 6);
  }

  /** The kind is signed too: a message of one kind cannot pass for another. */
  sign<Kind extends keyof Messages>(kind: Kind, message: Messages[Kind]): Buffer {
    const body = serialize(message);
    return Buffer.concat([this.#hmac(kind, body), body]);
  }

  /** Reads nothing of a message whose signature is wrong. */
  verify<Kind extends keyof Messages>(kind: Kind, signed: Buffer): Messages[Kind] | undefined {
    if (signed.length <= SIGNATURE_BYTES) return undefined;
    const body = signed.subarray(SIGNATURE_BYTES);
    const isSigned = timingSafeEqual(signed.subarray(0, SIGNATURE_BYTES), this.#hmac(kind, body));
    return isSigned ? (deserialize(body) as Messages[Kind]) : undefined;
  }

  #hmac(kind: string, body: Buffer): Buffer {
    return createHmac('sha256', this.key).update(`${kind}\n`).update(body).digest();
  }
}
