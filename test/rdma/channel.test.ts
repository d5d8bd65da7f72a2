import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { summarize } from "../../src/rdma/timing/runs.js";
import { channelPair, pattern } from "./wires.js";

async function transfer(from, to, lengths) {
  const messages = lengths.map(pattern);
  const sends = Promise.all(messages.map((message) => from.send(message)));
  for (const message of messages) expect(Buffer.compare(await to.receive(), message)).toBe(0);
  await sends;
}

const allFreed = (wires) => wires.flat().every((wire) => wire.closed);

describe("messages", () => {
  test("keep their order both ways, whatever the sizes and the rails' speeds, and overrun no queue", async () => {
    const lengths = fc.array(fc.oneof(fc.nat(300), fc.nat(6000)), { maxLength: 40, size: "max" });
    const count = fc.integer({ min: 1, max: 5 });
    const sizes = fc.record({
      receiveBytes: fc.constant(257),
      chunkBytes: fc.constant(301),
      receiveDepth: count,
      chunks: count,
    });
    const delays = fc.array(fc.nat(6), { minLength: 1, maxLength: 3 });
    const holds = async (options, there, back) => {
      const { a, b, wires } = channelPair(options);
      await Promise.all([transfer(a, b, there), transfer(b, a, back)]);
      await Promise.all([a.close(), b.close()]);
      expect(allFreed(wires)).toBe(true);
    };
    await fc.assert(fc.asyncProperty(fc.record({ sizes, delays }), lengths, lengths, holds), { seed: 6, numRuns: 60 });
  });

  test("are striped when long, and not written when short", async () => {
    const { a, b, wires } = channelPair();
    await transfer(a, b, [256, 600]);
    expect(wires[0].map((wire) => wire.writtenBytes)).toEqual([300, 300]);
  });

  test("pass those with another tag", async () => {
    const { a, b } = channelPair();
    const sends = [a.send(pattern(5000), { tag: 1 }), a.send(pattern(3), { tag: 1 }), a.send(pattern(4), { tag: 2 })];
    expect(await b.receive({ tag: 2 })).toEqual(pattern(4));
    expect(await b.receiveInto(new Uint8Array(6000), { tag: 1 })).toBe(5000);
    expect(await b.receive({ tag: 1 })).toEqual(pattern(3));
    await Promise.all(sends);
  });

  test("that do not fit are kept for the next receive", async () => {
    const { a, b } = channelPair();
    await a.send(Float64Array.of(1, 2, 3).subarray(1));
    await expect(b.receiveInto(new Uint8Array(15))).rejects.toThrow(
      "receive, peer a: a message of 16 bytes does not fit 15",
    );
    const target = new Float64Array(3);
    await b.receiveInto(target.subarray(1));
    expect([...target]).toEqual([0, 2, 3]);
  });

  test("flow in polling mode", async () => {
    const { a, b } = channelPair({ poll: true });
    await transfer(a, b, [3, 2000]);
  });
});

describe("waits", () => {
  test("that end before their message starts leave the channel usable", async () => {
    const { a, b } = channelPair();
    await expect(b.receive({ timeoutMs: 5 })).rejects.toMatchObject({ code: "timeout", peer: "a", step: "receive" });
    await expect(b.receive({ signal: AbortSignal.timeout(5) })).rejects.toMatchObject({ code: "aborted" });
    await expect(a.send(pattern(1), { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: "aborted" });
    await transfer(a, b, [9]);
  });

  test("that end while a message arrives leave it to the next receive", async () => {
    const { a, b } = channelPair();
    const [target, stop] = [new Uint8Array(50_000), new AbortController()];
    const sent = a.send(pattern(50_000, 1));
    const first = b.receiveInto(target, { signal: stop.signal });
    while (target[0] === 0) await new Promise(setImmediate);
    stop.abort();
    await expect(first).rejects.toMatchObject({ code: "aborted" });
    expect(Buffer.compare(await b.receive(), pattern(50_000, 1))).toBe(0);
    expect(target.at(-1)).toBe(0);
    await sent;
  });

  test("that end while a message is half sent end the channel", async () => {
    const { a, wires } = channelPair();
    const other = expect(a.receive()).rejects.toMatchObject({ code: "closed" });
    await expect(a.send(pattern(9000), { timeoutMs: 5 })).rejects.toMatchObject({ code: "timeout", step: "send" });
    await other;
    expect(allFreed(wires[0])).toBe(true);
  });

  test("all fail when a rail falls silent, even if nothing is being sent", async () => {
    const { a, wires } = channelPair({ retryMs: 20 });
    wires[0][1].cut = true;
    const failure = { reason: { message: "receive, peer b, rail rail1: no answer (IBV_WC_RETRY_EXC_ERR)" } };
    expect(await Promise.allSettled([a.receive(), a.receive({ tag: 1 })])).toMatchObject([failure, failure]);
    await expect(a.send(pattern(1))).rejects.toMatchObject({ code: "completion", step: "send" });
    expect(allFreed(wires[0])).toBe(true);
  });

  test.each([{ timeoutMs: 0 }, { timeoutMs: Infinity }, { tag: -1 }, { tag: 0.5 }])("refuse %o", async (options) => {
    await expect(channelPair().a.receive(options)).rejects.toMatchObject({ code: "usage" });
  });
});

describe("closing", () => {
  test("delivers the sends that wait, over a slow rail too", async () => {
    const { a, b, wires } = channelPair({ delays: [0, 20] });
    const done = Promise.all([a.send(pattern(9000)), a.send(pattern(700)), a.close()]);
    expect(await b.receive()).toEqual(pattern(9000));
    await done;
    expect(await b.receive()).toEqual(pattern(700));
    await expect(b.receive()).rejects.toMatchObject({ code: "disconnected" });
    await expect(a.receive()).rejects.toMatchObject({ code: "closed" });
    await b.close();
    expect(allFreed(wires)).toBe(true);
  });

  test("ends although the peer is gone", async () => {
    const { a, b, wires } = channelPair();
    b.destroy();
    await a.close();
    expect(allFreed(wires)).toBe(true);
  });
});

describe("timed runs", () => {
  test.each([true, false])("count what they carry, and leave the channel usable (poll: %s)", async (poll) => {
    const { a, b } = channelPair();
    await a.send(pattern(900));
    const [latency] = await Promise.all([a.pingPong({ iterations: 5, bytes: 256, rail: 1, poll }), b.respond()]);
    expect(latency.iterations).toBe(5);
    const [bandwidth] = await Promise.all([a.writeStream({ iterations: 100, bytes: 300, poll }), b.respond()]);
    expect(bandwidth.bytes).toBe(30_000);
    expect(await b.receive()).toEqual(pattern(900));
    await transfer(a, b, [3000]);
  });

  test("stop after their duration", async () => {
    const { a, b } = channelPair();
    const [latency] = await Promise.all([a.pingPong({ iterations: 1e6, durationMs: 10 }), b.respond()]);
    expect(latency.iterations).toBeLessThan(1e6);
    const [{ railBytes }] = await Promise.all([a.writeStream({ durationMs: 10 }), b.respond()]);
    expect(Math.min(...railBytes)).toBeGreaterThan(0);
  });

  test("name a rail that corrupts data", async () => {
    const { a, b, wires } = channelPair();
    wires[0][1].garble = true;
    const [stream] = await Promise.allSettled([a.writeStream({ iterations: 4 }), b.respond()]);
    expect(stream.reason).toMatchObject({ code: "corrupt", rail: "rail1" });
  });

  test("report half round trips", () => {
    const latency = { iterations: 4, minUs: 500, medianUs: 1250, meanUs: 2000, maxUs: 5000 };
    expect(summarize(Float64Array.of(10, 1, 3, 2))).toEqual(latency);
  });
});
