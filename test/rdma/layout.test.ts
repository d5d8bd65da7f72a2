import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { C, CM_EVENTS, COMPLETION_STATUSES } from "../../src/rdma/native/constants.js";
import { DECLARATIONS } from "../../src/rdma/native/declarations.js";
import { build, read, structType } from "../../src/rdma/native/structs.js";

const INCLUDES = ["stddef.h", "time.h", "sys/resource.h", "infiniband/verbs.h", "rdma/rdma_cma.h"]
  .map((header) => `#include <${header}>\n`)
  .join("");

/** The libraries allocate these, and only their start is declared. */
const PREFIXES = ["ibv_device", "ibv_context", "ibv_qp", "rdma_cm_id", "rdma_cm_event"];

/** Members that lie in a nested structure or union. */
const PATHS = {
  poll_cq: "ops.poll_cq",
  req_notify_cq: "ops.req_notify_cq",
  post_send: "ops.post_send",
  post_recv: "ops.post_recv",
  "ibv_send_wr.remote_addr": "wr.rdma.remote_addr",
  "ibv_send_wr.rkey": "wr.rdma.rkey",
  conn: "param.conn",
};

function structClaims(name) {
  const { size, members } = structType(name);
  const named = Object.values(members).filter((member) => !member.name.startsWith("_"));
  return [
    `sizeof(struct ${name}) ${PREFIXES.includes(name) ? ">=" : "=="} ${size}`,
    ...named.flatMap(({ name: member, offset, type }) => {
      const path = PATHS[`${name}.${member}`] ?? PATHS[member] ?? member;
      return [
        `offsetof(struct ${name}, ${path}) == ${offset}`,
        `sizeof(((struct ${name} *)0)->${path}) == ${type.size}`,
      ];
    }),
  ];
}

function compile(compiler, claims) {
  const input = INCLUDES + claims.map((claim) => `_Static_assert(${claim}, "${claim}");\n`).join("");
  // A cross compiler has its own C library, and takes rdma-core's headers from the host.
  return spawnSync(compiler, ["-fsyntax-only", "-idirafter", "/usr/include", "-xc", "-"], { input, encoding: "utf8" });
}

test.for(["x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc"])(
  "sizes, offsets and constants are those of the headers, by %s",
  (compiler, { skip }) => {
    skip(
      !process.env.WIREUP_ALL_TOOLS && compile(compiler, []).status !== 0,
      `needs ${compiler}, libibverbs-dev and librdmacm-dev`,
    );
    const claims = [
      ...Object.keys(DECLARATIONS).flatMap(structClaims),
      ...Object.entries(C).map(([name, value]) => `${name} == ${value}`),
      ...COMPLETION_STATUSES.map(([name], value) => `${name} == ${value}`),
      ...CM_EVENTS.map((name, value) => `RDMA_CM_EVENT_${name} == ${value}`),
    ];
    expect(compile(compiler, claims)).toMatchObject({ status: 0, stderr: "" });
    expect(compile(compiler, ["sizeof(struct ibv_sge) == 1"]).stderr).toContain("static assertion failed");
  },
);

test("a structure that is read can be changed and written back", () => {
  const dgid = BigUint64Array.of(2n ** 64n - 1n, 7n);
  const first = read("ibv_qp_attr", build("ibv_qp_attr", { timeout: 17, ah_attr: { dlid: 9, grh: { dgid } } }));
  expect(read("ibv_qp_attr", build("ibv_qp_attr", { ...first, path_mtu: 3 }))).toMatchObject({
    timeout: 17,
    path_mtu: 3,
    retry_cnt: 0,
    ah_attr: { dlid: 9, grh: { dgid } },
  });
});
