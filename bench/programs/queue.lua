-- Simulates a message queue: sessions come and go, and gather messages that are joined and sent.
math.randomseed(1)
local sessions, sent = {}, 0
for step = 1, tonumber(arg[1]) do
  local id = math.random(20000)
  local session = sessions[id] or { name = "session-" .. id, inbox = {} }
  sessions[id] = session
  table.insert(session.inbox, { step = step, body = ("x"):rep(math.random(120)) .. step })
  if #session.inbox >= 4 + id % 12 then
    local bodies = {}
    for i, message in ipairs(session.inbox) do bodies[i] = message.body end
    sent = sent + #table.concat(bodies, "\n")
    sessions[id] = nil
  end
end
print(sent)
