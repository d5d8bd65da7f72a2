import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { PassThrough } from "node:stream";
import { buildSync } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { SignedLines } from "../../src/rdma/connect/control.js";
import { Deadline } from "../../src/rdma/deadline.js";
import { connect, listen, RdmaError, streamControl } from "../../src/rdma/index.js";
import { defaultGid, describeGid, gidBytes } from "../../src/rdma/protocol/gids.js";
import { decodeHello, decodeOffer, encodeHello, encodeOffer } from "../../src/rdma/protocol/handshake.js";
import { ackTimeoutCode, agree, queueDepths, wantedSizes, withinLimits } from "../../src/rdma/protocol/sizes.js";

const PLACE = { step: "connect" };
const USUAL = wantedSizes({}, PLACE);

describe("sizes", () => {
  test("are the smaller of each side's", () => {
    expect(agree({ ...USUAL, mtu: 1024, chunks: 64 }, { ...USUAL, receiveDepth: 3 })).toEqual({
      ...USUAL,
      mtu: 1024,
      receiveDepth: 3,
    });
  });

  test("fit the device", () => {
    const limits = { mtu: 2048, messageBytes: 4096, workRequests: 128, completions: 150 };
    const sizes = withinLimits({ ...USUAL, receiveDepth: 1024 }, limits, PLACE);
    expect(sizes).toEqual({ mtu: 2048, receiveBytes: 4072, receiveDepth: 31, chunkBytes: 4096, chunks: 8 });
    expect(queueDepths(sizes)).toEqual({ send: 110, receive: 39 });
    expect(() => withinLimits(USUAL, { ...limits, workRequests: 16 }, PLACE)).toThrow("no room for receiveDepth");
  });

  test("give the adapter about the retry time that was asked for", () => {
    expect([500, 4000].map(ackTimeoutCode)).toEqual([14, 17]);
  });
});

describe("an offer", () => {
  const offer = { nonce: Buffer.alloc(12, 5), rail: 1, rails: 2, sizes: USUAL };
  const request = encodeOffer(offer, "secret");

  test("fits an InfiniBand request, and survives its padding", () => {
    expect(request.length).toBeLessThanOrEqual(56);
    expect(decodeOffer(Buffer.concat([request], 196), "secret")).toEqual({ ...offer, bytes: request });
  });

  test("is refused under another token, once changed, or as the reply to another request", () => {
    expect(decodeOffer(request, "Secret")).toBe("token");
    expect(decodeOffer(Buffer.from(request).fill(9, 20, 21), "secret")).toBe("token");
    expect(decodeOffer(encodeOffer(offer, "secret", request), "secret", Buffer.from(request).reverse())).toBe("token");
    expect(decodeOffer(Buffer.alloc(56), "secret")).toBe("mismatch");
  });
});

test("the longest greeting fits the smallest receive buffer", () => {
  const hello = {
    proof: Buffer.alloc(16, 1),
    window: { address: 2n ** 63n + 1n, key: 0xffffffff },
    label: "é".repeat(32),
  };
  const bytes = encodeHello({ ...hello, name: "n".repeat(300) });
  expect(bytes.length).toBeLessThanOrEqual(256);
  expect(decodeHello(bytes)).toEqual({ ...hello, name: "n".repeat(128) });
});

describe("control lines", () => {
  function loop(receiverToken) {
    const stream = new PassThrough();
    const control = streamControl(stream);
    const deadline = new Deadline({});
    onTestFinished(deadline.dispose);
    const receive = (context) => new SignedLines(control, receiverToken, PLACE).receive(deadline, context);
    return { stream, sender: new SignedLines(control, "secret", PLACE), receive };
  }

  test("carry values and refusals, and never the token", async () => {
    const { sender, receive } = loop("secret");
    expect(sender.send({ qpNumber: 17 })).not.toContain("secret");
    expect((await receive()).value).toEqual({ qpNumber: 17 });
    sender.refuse(new RdmaError("memlock", "too low", PLACE));
    await expect(receive("context")).rejects.toMatchObject({ code: "memlock", remote: true });
  });

  test("from another token, another program or a closed stream are refused", async () => {
    const { stream, sender, receive } = loop("other");
    sender.send(1);
    stream.end("SSH-2.0-OpenSSH_9.2\r\n");
    for (const code of ["token", "mismatch", "disconnected"]) await expect(receive()).rejects.toMatchObject({ code });
  });
});

test("the default GID is routable RoCE v2, and InfiniBand's first", () => {
  const [local, ipv4] = ["fe80:0000:0000:0000:0000:0000:0000:0001", "0000:0000:0000:0000:0000:ffff:0a01:0002"].map(
    gidBytes,
  );
  const table = [local, local, ipv4, ipv4].map((bytes, index) => describeGid(index, bytes, `roce-v${1 + (index % 2)}`));
  expect(defaultGid(table)).toMatchObject({ index: 3, ipv4: "10.1.0.2" });
  expect(defaultGid([describeGid(0, local, "ib"), describeGid(1, ipv4, "ib")]).index).toBe(0);
});

test.each([
  [{ token: "" }, "a token is needed"],
  [{ mtu: 1500 }, "mtu must be one of 256, 512, 1024, 2048, 4096, not 1500"],
  [{ chunks: 0 }, "chunks must be a whole number from 1 to 64, not 0"],
  [{}, "the number of rails must be"],
])("%o is refused before a device is touched", async (options, reason) => {
  const rails = Object.keys(options).map(() => ({ source: "127.0.0.1", address: "127.0.0.1", port: 1 }));
  await expect(connect({ token: "secret", rails, ...options })).rejects.toThrow(reason);
});

test.each(["0.0.0.0", "::", "node1"])("a listener refuses %s", (address) => {
  expect(() => listen({ token: "secret", addresses: [address] })).toThrow(expect.objectContaining({ code: "usage" }));
});

test("without koffi the library loads, and says what is missing once it is used", () => {
  const folder = mkdtempSync(`${tmpdir()}/wireup-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  buildSync({
    entryPoints: ["src/rdma/index.ts"],
    bundle: true,
    format: "esm",
    platform: "node",
    outfile: `${folder}/rdma.mjs`,
  });
  const script =
    'import("./rdma.mjs").then((rdma) => rdma.listDevices()).catch((error) => console.log(error.code, error.message))';
  expect(execFileSync(process.execPath, ["-e", script], { cwd: folder, env: {}, encoding: "utf8" })).toBe(
    "unavailable load: the optional npm package koffi is needed for RDMA: Cannot find module 'koffi'\n",
  );
});
