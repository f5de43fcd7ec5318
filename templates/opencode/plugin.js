// gitbrain's hooks for OpenCode 1 and 2. They only pass events to the gitbrain command, and add what it answers.
import { execFile } from "node:child_process"
import { readFileSync } from "node:fs"

const TIMEOUT_MS = 30000

// Resolves to the text for the model, which is empty if gitbrain is missing or has nothing to say.
function run(call) {
  return new Promise((resolve) => {
    try {
      const { command, env } = JSON.parse(readFileSync(new URL("gitbrain.json", import.meta.url), "utf8"))
      const options = { env: { ...process.env, ...env }, timeout: TIMEOUT_MS, windowsHide: true }
      const child = execFile(command[0], command.slice(1), options, (_, output) => {
        try {
          resolve(JSON.parse(output).additionalContext ?? "")
        } catch {
          resolve("")
        }
      })
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify(call))
    } catch {
      resolve("")
    }
  })
}

// `describe` gives a session's directory, and its parent if it is a subagent's.
function sessions(describe) {
  const known = new Map()

  function state(id) {
    if (!known.has(id)) known.set(id, { about: describe(id).catch(() => undefined), source: "startup" })
    return known.get(id)
  }

  async function tell(id, event, fields) {
    const about = await state(id).about
    if (!about) return ""
    const who = about.parentID ? { session_id: about.parentID, agent_id: id } : { session_id: id }
    const name = event === "SessionStart" && about.parentID ? "SubagentStart" : event
    return run({ hook_event_name: name, cwd: about.directory, ...who, ...fields })
  }

  // OpenCode builds the system prompt anew for each request, so the brief is kept until the next compaction.
  function brief(id) {
    const session = state(id)
    return (session.brief ??= tell(id, "SessionStart", { source: session.source }))
  }

  return {
    brief,
    prompted: (id, prompt) => brief(id).then(() => tell(id, "UserPromptSubmit", { prompt })),
    ran: (id, tool_name, tool_input, output, exit_code) =>
      tell(id, "PostToolUse", { tool_name, tool_input, tool_response: { output, exit_code } }),
    compacted: (id) => known.has(id) && Object.assign(state(id), { brief: undefined, source: "compact" }),
    said: (id, text) => known.has(id) && (state(id).reply = text),
    stopped: (id) => known.has(id) && (state(id).stop = tell(id, "Stop", { last_assistant_message: state(id).reply })),
    end: () => Promise.all([...known].flatMap(([id, session]) => [session.stop, tell(id, "SessionEnd")])),
  }
}

function textOf(parts) {
  return parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n")
}

async function server({ client }) {
  const gitbrain = sessions(async (id) => (await client.session.get({ path: { id } })).data)
  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await gitbrain.brief(sessionID))
      if (text) system.push(text)
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const text = await gitbrain.prompted(sessionID, textOf(parts))
      const id = `${parts.at(-1)?.id ?? "prt_"}g`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (typeof result?.output !== "string") return
      const text = await gitbrain.ran(sessionID, tool, args, result.output, result.metadata?.exit)
      if (text) result.output += `\n\n${text}`
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.GITBRAIN_SESSION = sessionID
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => void gitbrain.said(sessionID, text),
    event: async ({ event }) => {
      if (event.type === "session.compacted") gitbrain.compacted(event.properties.sessionID)
      if (event.type === "session.idle") await gitbrain.stopped(event.properties.sessionID)
    },
    dispose: gitbrain.end,
  }
}

async function setup(context) {
  const gitbrain = sessions(async (sessionID) => {
    const { parentID, location } = await context.session.get({ sessionID })
    return { parentID, directory: location.directory }
  })
  await context.session.hook("context", async ({ sessionID, system }) => {
    const text = await gitbrain.brief(sessionID)
    if (text) system.push({ type: "text", text })
  })
  await context.session.hook("prompt", async ({ sessionID, prompt }) => {
    const text = await gitbrain.prompted(sessionID, prompt.text)
    if (text) prompt.text += `\n\n<system-reminder>\n${text}\n</system-reminder>`
  })
  await context.tool.hook("execute.after", async (call) => {
    const content = call.result?.content
    if (!content) return
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : content
    const text = await gitbrain.ran(call.sessionID, call.tool, call.input, textOf(parts), call.result.metadata?.exit)
    if (text) call.result = { ...call.result, content: [...parts, { type: "text", text }] }
  })
  await context.session.hook("experimental.idle", ({ sessionID }) => gitbrain.stopped(sessionID))
  follow(context.event.subscribe(), gitbrain).catch(() => {})
  return gitbrain.end
}

async function follow(events, gitbrain) {
  for await (const { type, data } of events) {
    if (type === "session.text.ended") gitbrain.said(data.sessionID, data.text)
    if (type === "session.compaction.ended") gitbrain.compacted(data.sessionID)
  }
}

export default { id: "gitbrain", server, setup }
