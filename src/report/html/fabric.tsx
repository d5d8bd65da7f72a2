import type { VNode } from "preact";
import type { CheckReport } from "../../model/check-report.js";
import { unique } from "../../model/collections.js";
import type { Finding } from "../../model/finding.js";
import { count, listSome } from "../../model/text.js";
import { type Column, type Grid, type Group, gridOf, isInactive, oddities, type Seat } from "./fabric-grid.js";
import { Findings, Picture } from "./findings.js";
import { Marks, markable } from "./marks.js";
import { clip, Hosts } from "./parts.js";
import { Wide } from "./table.js";

/** Up to this many rails fit beside the findings. */
const FEW_RAILS = 3;
const TRANSPORTS = { rdma: "RDMA", tcp: "TCP", none: "no transport", unknown: "unknown" } as const;
const LINK_LAYERS = { infiniband: "InfiniBand", ethernet: "Ethernet", unknown: "" } as const;

interface Props {
  report: CheckReport;
  /** In place of the report's own. */
  findings?: readonly Finding[];
  findingsTitle?: string;
  title?: string;
}

/** The findings, and the picture in which they are marked: groups of equal hosts against rails. */
export function FindingsAndFabric({ report, findings = report.findings, findingsTitle, title }: Props): VNode {
  const marks = new Marks(findings);
  const grid = gridOf(report, marks);
  const drawn = grid.columns.length > 0;
  const beside = drawn && findings.length > 0 && grid.columns.length <= FEW_RAILS;
  return (
    <div class={beside ? "beside" : undefined}>
      <Findings findings={findings} title={findingsTitle} selectable={drawn} />
      {drawn && (
        <Picture title={title ?? "Fabric"} findings={findings}>
          <Fabric grid={grid} marks={marks} hasJob={report.stacks.length > 0} />
        </Picture>
      )}
    </div>
  );
}

interface Drawing {
  grid: Grid;
  marks: Marks;
  hasJob: boolean;
}

function Fabric(drawing: Drawing): VNode {
  const { columns, groups, hiddenGroups, hiddenRails } = drawing.grid;
  const otherHosts = hiddenGroups.flatMap(({ hosts }) => hosts);
  const otherPorts = unique(hiddenRails.flatMap(({ members }) => members.map(({ port }) => port)));
  const unplugged = hiddenRails.every(({ members }) => members.every(({ state }) => state === "down"));
  return (
    <>
      <Wide label="Hosts against rails">
        <table class="fabric">
          <thead>
            <tr>
              <td />
              {columns.map((column) => (
                <RailHead {...column} />
              ))}
            </tr>
          </thead>
          <tbody>
            {groups.map((group) => (
              <Row group={group} {...drawing} />
            ))}
          </tbody>
        </table>
      </Wide>
      {otherHosts.length > 0 && (
        <div {...markable(unique(hiddenGroups.flatMap(({ findings }) => findings)), "aside rest")}>
          Not drawn: {count(hiddenGroups.length, "more group")}, <Hosts names={otherHosts} />
        </div>
      )}
      <Legend {...drawing} />
      {hiddenRails.length > 0 && (
        <p class="aside">
          Not drawn: {clip(listSome(otherPorts))},{" "}
          {unplugged ? "with no link" : `on ${count(hiddenRails.length, "more rail")}`}.
        </p>
      )}
    </>
  );
}

function RailHead({ rail: { name, network, linkLayer }, usual: { rateGbps, mtu } }: Column): VNode {
  const facts = [LINK_LAYERS[linkLayer], rateGbps && `${rateGbps} Gb/s`, mtu && `MTU ${mtu}`];
  return (
    <th scope="col">
      <b>{name}</b>
      <small class="network">{clip(network, 80)}</small>
      {facts.map((fact) => (fact ? <small>{fact}</small> : null))}
    </th>
  );
}

function Row({ group, grid, marks, hasJob }: Drawing & { group: Group }): VNode {
  const { hosts, transport, seats, findings } = group;
  const [host = ""] = hosts;
  const worst = marks.findings[findings[0] ?? -1]?.severity;
  return (
    <tr {...markable(findings)}>
      <th scope="row">
        <Hosts names={hosts} terse />
        <small>
          {count(hosts.length, "host")}
          {hasJob && transport !== "rdma" && <b>, {TRANSPORTS[transport]}</b>}
          {worst && <span class={worst}>, {worst}</span>}
        </small>
      </th>
      {grid.columns.map((column, at) => {
        const seat = seats[at];
        const concerning = marks.onPort(host, seat?.port ?? column.usual.port);
        if (seat) return <Port seat={seat} column={column} concerning={concerning} />;
        return <td>{column.common && <span {...markable(concerning, "port absent")}>none</span>}</td>;
      })}
    </tr>
  );
}

function Port({ seat, column, concerning }: { seat: Seat; column: Column; concerning: number[] }): VNode {
  const { port, taken, gidIndex } = seat;
  const kind = `${taken ? "taken" : ""} ${isInactive(seat) ? "down" : ""}`;
  return (
    <td>
      <span {...markable(concerning, `port ${kind}`)}>
        {clip(port, 40)}
        {taken && <span class="spoken"> taken</span>}
      </span>
      {gidIndex !== undefined && gidIndex === column.usualGidIndex && column.rail.linkLayer !== "infiniband" && (
        <small>GID {gidIndex}</small>
      )}
      {oddities(seat, column).map((words) => (
        <small class="odd">{clip(words, 44)}</small>
      ))}
    </td>
  );
}

/** Only what the picture holds. */
function Legend({ grid: { columns, groups }, hasJob }: Drawing): VNode {
  const any = (holds: (seat: Seat, column: Column) => boolean): boolean =>
    columns.some((column, at) => groups.some(({ seats }) => seats[at] && holds(seats[at], column)));
  const keys = [
    ["port taken", "the job takes it", any(({ taken }) => taken)],
    ["port", "unused", hasJob && any(({ taken }) => !taken)],
    ["port down", "not active", any(isInactive)],
    ["odd", "unlike its rail", any((seat, column) => oddities(seat, column).length > 0)],
  ] as const;
  return (
    <ul class="legend">
      {keys.map(
        ([kind, words, shown]) =>
          shown && (
            <li>
              <b class={kind} /> {words}
            </li>
          ),
      )}
    </ul>
  );
}
