-- The Redis store: what the client may ask for. The arguments are a command, an area and its own.
--
-- A write whose sender has gone may still be on its way. So each write carries a ticket that it
-- drew before, and is turned away if a call with a later ticket has run in its namespace.
--
-- Keys, after `<area>:`
--   format   the version of this layout
--   tickets  the last ticket that was drawn
--   served   hash: namespace -> the latest ticket that has run there

local area = ARGV[2] .. ':'
local commands = {}

local function erase(namespace)
  prefix = namespace .. ':'
  expire(string.rep('9', TIME))
  for _, owner in ipairs(call('SMEMBERS', prefix .. 'rememberers')) do
    operations.clear_memories({ owner = owner })
  end
  call('UNLINK', prefix .. 'turn')
end

function commands.prepare(format)
  call('SETNX', area .. 'format', format)
  return call('GET', area .. 'format')
end

function commands.ticket()
  if call('EXISTS', area .. 'format') == 0 then error('the keys of ' .. ARGV[2] .. ' were removed') end
  return call('INCR', area .. 'tickets')
end

-- A read comes with no ticket, and draws one here. With no time to live, `cutoff` is empty.
function commands.perform(namespace, ticket, time, cutoff, ops)
  local latest = commands.ticket()
  ticket = tonumber(ticket) or latest
  if ticket < tonumber(call('HGET', area .. 'served', namespace) or 0) then return false end
  call('HSET', area .. 'served', namespace, ticket)
  prefix, now = namespace .. ':', time
  if cutoff ~= '' then expire(cutoff) end
  local answers = {}
  for i, op in ipairs(cjson.decode(ops)) do
    local reply, refusal = operations[op.name](op)
    answers[i] = { refusal or false, reply or false }
  end
  return answers
end

function commands.addresses(namespace)
  return call('HKEYS', namespace .. ':sessions')
end

function commands.erase(namespace)
  call('HSET', area .. 'served', namespace, commands.ticket())
  erase(namespace)
end

function commands.holders(channel)
  return call('PUBSUB', 'NUMSUB', channel)[2]
end

function commands.destroy(channel)
  if commands.holders(channel) > 0 then return 0 end
  for _, namespace in ipairs(call('HKEYS', area .. 'served')) do erase(namespace) end
  call('UNLINK', area .. 'served', area .. 'tickets', area .. 'format')
  return 1
end

return commands[ARGV[1]](unpack(ARGV, 3))
