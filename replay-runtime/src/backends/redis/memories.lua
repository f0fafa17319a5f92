-- The Redis store: memories. Each is a table of its fields, and each field is JSON.
--
-- Keys, after `<namespace>:`
--   rememberers         set: the owners who may have memories
--   memories:<owner>    hash: id -> memory
--   identities:<owner>  sorted set: identity, turn and id

-- Compact JSON has no line breaks.
local function identity(memory)
  return table.concat({
    memory.text, memory.kind, memory.event_time, memory.participants, memory.location,
    memory.metadata_fingerprint, '',
  }, '\n')
end

local function find_memory(owner, id)
  local stored = call('HGET', prefix .. 'memories:' .. owner, id)
  return stored and cjson.decode(stored)
end

local function remove_memory(owner, memory)
  call('HDEL', prefix .. 'memories:' .. owner, memory.id)
  call('ZREM', prefix .. 'identities:' .. owner, identity(memory) .. memory.turn .. memory.id)
end

local function insert_newest(owner, memory)
  memory.updated, memory.turn = now, next_turn()
  call('SADD', prefix .. 'rememberers', owner)
  call('HSET', prefix .. 'memories:' .. owner, memory.id, cjson.encode(memory))
  call('ZADD', prefix .. 'identities:' .. owner, 0, identity(memory) .. memory.turn .. memory.id)
  return memory.id
end

function operations.update_memory(op)
  local memory = find_memory(op.owner, op.id)
  if not memory then return nil, 'no_memory' end
  remove_memory(op.owner, memory)
  for name, value in pairs(op.fields) do memory[name] = value end
  return insert_newest(op.owner, memory)
end

function operations.add_memory(op)
  local same = identity(op.fields)
  -- A turn is digits, and `:` sorts after those.
  local newest = call('ZREVRANGEBYLEX', prefix .. 'identities:' .. op.owner, '(' .. same .. ':', '[' .. same, 'LIMIT', 0, 1)[1]
  if not newest then
    op.fields.id, op.fields.created = op.id, now
    return insert_newest(op.owner, op.fields)
  end
  local twin = find_memory(op.owner, newest:sub(#same + TIME + 1))
  if twin.topics == op.fields.topics then return twin.id end
  return operations.update_memory({ owner = op.owner, id = twin.id, fields = { topics = op.fields.topics } })
end

function operations.delete_memory(op)
  local memory = find_memory(op.owner, op.id)
  if memory then remove_memory(op.owner, memory) end
end

function operations.clear_memories(op)
  call('UNLINK', prefix .. 'memories:' .. op.owner, prefix .. 'identities:' .. op.owner)
  call('SREM', prefix .. 'rememberers', op.owner)
end

function operations.list_memories(op)
  return call('HVALS', prefix .. 'memories:' .. op.owner)
end

operations.search_memories = operations.list_memories
