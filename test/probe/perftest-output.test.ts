import { expect, test } from "vitest";
import { metPeer, readComplaint, readMtu, readOwnFault, readResults } from "../../src/probe/perftest/output.js";

const bandwidth = (unit, ...rows) =>
  [` #bytes     #iterations    BW peak[${unit}/sec]    BW average[${unit}/sec]   MsgRate[Mpps]`, ...rows].join("\n");

test.each([
  ["MB", "1000.00", 1048.576],
  ["MiB", "1000.00", 1048.576],
  ["Gb", "96.00", 12_000],
])("bandwidth in %s/sec becomes megabytes of 10^6 bytes", (unit, average, expected) => {
  const [result] = readResults(
    bandwidth(unit, ` 65536      5000             0.00            ${average}\t\t   0.016000`),
  );
  expect(result).toEqual({ bytes: 65536, iterations: 5000, bandwidthMBps: expect.closeTo(expected) });
});

test("latency is the typical value, or the mean of a timed run", () => {
  const counted = ` #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] 
 8       100          1.05         9.79      1.22   \t       1.38     \t0.28 \t\t2.79 \t\t9.79`;
  const timed =
    " #bytes        #iterations       t_avg[usec]    tps average\n 8             99000            1.51          331000.10";
  expect(readResults(counted)).toEqual([{ bytes: 8, iterations: 100, latencyUs: 1.22 }]);
  expect(readResults(timed)).toEqual([{ bytes: 8, iterations: 99000, latencyUs: 1.51 }]);
});

test("warnings between rows, CRLF and a row cut short do no harm", () => {
  const rows = [
    "Conflicting CPU frequency values detected: 800.000000 != 2600.000000.",
    " 2 10 4.0 3.0 1.5",
    " 4 10 8.0 6",
  ];
  expect(readResults(bandwidth("Gb", ...rows).replaceAll("\n", "\r\n"))).toEqual([
    { bytes: 2, iterations: 10, bandwidthMBps: 375 },
  ]);
});

test("a run that failed has no result, but says how far it got", () => {
  const output = ` Mtu             : 1024[B]\n remote address: LID 0000 QPN 0x0014\n${bandwidth("MB")}\n Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81\n`;
  expect([readResults(output), metPeer(output), readMtu(output)]).toEqual([[], true, 1024]);
  expect(readComplaint(output)).toBe("Failed status 12: wr_id 0 syndrom 0x81");
  expect(readOwnFault(output)).toBeUndefined();
});

test.each([
  ["Couldn't allocate MR\nfailed to create mr\n Couldn't create IB resources", "memlock"],
  ["IB device rxe9 not found\n Unable to find the Infiniband/RoCE device", "no-device"],
  ["ib_write_bw: unrecognized option '--use_cuda=0'", "no-cuda"],
  [" Port number 1 state is Down", "port-down"],
  ["Couldn't listen to port 18515", "side-channel"],
])("%s is the host's own fault", (output, fault) => {
  expect(readOwnFault(output)).toEqual({ fault, line: output.split("\n")[0].trim() });
});
