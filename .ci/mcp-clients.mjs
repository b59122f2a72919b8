// @ts-check
// Drives `git-handoff mcp` with the official TypeScript clients, in both handshake styles.
import assert from "node:assert/strict";
import { Client as DiscoveringClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as DiscoveringTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const server = { command: "git-handoff", args: ["mcp"] };
const info = { name: "ci", version: "1" };

/**
 * @param {string} style
 * @param {Client | DiscoveringClient} client
 * @returns {Promise<void>}
 */
async function work(style, client) {
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "preflight"));
  const added = await client.callTool({ name: "add", arguments: { actor: "one", title: style, alias: style, claim: true } });
  assert.match(JSON.stringify(added.structuredContent), /"owner":"one"/);
  const refused = await client.callTool({ name: "claim", arguments: { actor: "two", task: style } });
  assert.equal(refused.isError, true);
  await client.close();
  console.log(`ok ${style}`);
}

const initializing = new Client(info);
await initializing.connect(new StdioClientTransport(server));
await work("initialize", initializing);

const discovering = new DiscoveringClient(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
await discovering.connect(new DiscoveringTransport(server));
await work("discover", discovering);
