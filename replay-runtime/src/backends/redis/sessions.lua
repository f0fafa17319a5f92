-- The Redis store: sessions, state, events, tracks and summaries.
--
-- Records are JSON that the script never parses, because Lua would round their numbers. Times are
-- 20 digits that sort as text, for the same reason. Addresses, owners and scopes are JSON too, so
-- that no choice of names makes two keys collide.
--
-- Keys, after `<namespace>:`
--   sessions                    hash: address -> time of its last write
--   owned:<owner>               sorted set: updated time, turn and address
--   session:<address>:header    hash: owner, created, and its member of `owned`
--   session:<address>:state     hash: key -> value
--   session:<address>:events    list: time and event
--   session:<address>:filters   list: each event's filter key
--   session:<address>:ids       hash: event id -> fingerprint and place
--   session:<address>:summaries hash: filter key -> summary
--   session:<address>:tracks    set: track names
--   session:<address>:track:<name>  list: time and track event
--   scopes                      hash: scope -> time of its last write
--   shared:<scope>              hash: key -> value

local call = redis.call
local TIME, FINGERPRINT = 20, 44

-- Set for each namespace that a call works on.
local prefix, now

-- By name. Each gives a reply, or nil and a refusal; it refuses before it changes anything.
local operations = {}

-- Orders the writes that have the same time.
local function next_turn()
  return string.format('%020d', call('INCR', prefix .. 'turn'))
end

local function part(address, name)
  return prefix .. 'session:' .. address .. ':' .. name
end

local function exists(op)
  return call('HEXISTS', prefix .. 'sessions', op.address) == 1
end

local function unlist(address)
  local header = call('HMGET', part(address, 'header'), 'owner', 'listed')
  if header[2] then call('ZREM', prefix .. 'owned:' .. header[1], header[2]) end
end

local function remove_session(address)
  unlist(address)
  for _, track in ipairs(call('SMEMBERS', part(address, 'tracks'))) do
    call('UNLINK', part(address, 'track:' .. track))
  end
  for _, name in ipairs({ 'header', 'state', 'events', 'filters', 'ids', 'summaries', 'tracks' }) do
    call('UNLINK', part(address, name))
  end
  call('HDEL', prefix .. 'sessions', address)
end

-- Removes the sessions and shared state that were last written at or before `cutoff`.
local function expire(cutoff)
  local sessions, scopes = call('HGETALL', prefix .. 'sessions'), call('HGETALL', prefix .. 'scopes')
  for i = 1, #sessions, 2 do
    if sessions[i + 1] <= cutoff then remove_session(sessions[i]) end
  end
  for i = 1, #scopes, 2 do
    if scopes[i + 1] <= cutoff then
      call('UNLINK', prefix .. 'shared:' .. scopes[i])
      call('HDEL', prefix .. 'scopes', scopes[i])
    end
  end
end

-- A change with no scope is to the session's own state, and one with no value is a deletion.
local function change_state(op)
  for _, change in ipairs(op.changes) do
    local hash = change.scope and prefix .. 'shared:' .. change.scope or part(op.address, 'state')
    if change.value then call('HSET', hash, change.key, change.value) else call('HDEL', hash, change.key) end
    if change.scope then call('HSET', prefix .. 'scopes', change.scope, now) end
  end
end

local function update_session(op)
  unlist(op.address)
  local listed = now .. next_turn() .. op.address
  call('ZADD', prefix .. 'owned:' .. op.owner, 0, listed)
  call('HSET', part(op.address, 'header'), 'listed', listed)
  change_state(op)
end

-- Makes a write that needs its session, and renews it unless it is refused.
local function session_write(write)
  return function(op)
    if not exists(op) then return nil, 'no_session' end
    local _, refusal = write(op)
    if refusal then return nil, refusal end
    call('HSET', prefix .. 'sessions', op.address, now)
  end
end

local function slice(list, first, last)
  return first <= last and call('LRANGE', list, first, last) or {}
end

local function read_window(list, window)
  local kept
  if window.after then
    kept = {}
    for _, entry in ipairs(call('LRANGE', list, 0, -1)) do
      if entry:sub(1, TIME) >= window.after then kept[#kept + 1] = entry end
    end
  end
  local count = kept and #kept or call('LLEN', list)
  local first = math.max(count - window.recent, 0) + window.offset
  local last = math.min(first + window.limit, count) - 1
  if not kept then return slice(list, first, last) end
  local page = {}
  for i = first, last do page[#page + 1] = kept[i + 1] end
  return page
end

local function header(address)
  local times = call('HMGET', part(address, 'header'), 'created', 'listed')
  return { address, times[1], times[2]:sub(1, TIME), call('HGETALL', part(address, 'state')) }
end

local function inherited_state(op)
  local shared = prefix .. 'shared:'
  return { call('HGETALL', shared .. op.app_scope), call('HGETALL', shared .. op.user_scope) }
end

function operations.get_session(op)
  if not exists(op) then return end
  local tracks = {}
  for i, track in ipairs(call('SMEMBERS', part(op.address, 'tracks'))) do
    tracks[i] = { track, call('LRANGE', part(op.address, 'track:' .. track), 0, -1) }
  end
  local events = read_window(part(op.address, 'events'), op.window)
  return { header(op.address), inherited_state(op), events, call('HVALS', part(op.address, 'summaries')), tracks }
end

function operations.create_session(op)
  if call('HSETNX', prefix .. 'sessions', op.address, now) == 0 then return nil, 'session_exists' end
  call('HSET', part(op.address, 'header'), 'owner', op.owner, 'created', now)
  update_session(op)
  return operations.get_session(op)
end

function operations.delete_session(op)
  remove_session(op.address)
end

function operations.list_sessions(op)
  local headers, page = {}, op.window
  local members = call('ZREVRANGEBYLEX', prefix .. 'owned:' .. op.owner, '+', '-', 'LIMIT', page.offset, page.limit)
  for i, listed in ipairs(members) do headers[i] = header(listed:sub(2 * TIME + 1)) end
  return { headers, inherited_state(op) }
end

operations.append_event = session_write(function(op)
  if op.partial then return end
  local old = call('HGET', part(op.address, 'ids'), op.id)
  if old then return nil, old:sub(1, FINGERPRINT) ~= op.fingerprint and 'event_id_taken' end
  local place = call('RPUSH', part(op.address, 'events'), op.entry)
  call('RPUSH', part(op.address, 'filters'), op.filter_key)
  call('HSET', part(op.address, 'ids'), op.id, op.fingerprint .. place)
  update_session(op)
end)

operations.set_state = session_write(update_session)
operations.delete_state = operations.set_state

operations.clear_state = session_write(function(op)
  call('UNLINK', part(op.address, 'state'))
  update_session(op)
end)

function operations.set_shared_state(op)
  change_state(op)
  call('HSET', prefix .. 'scopes', op.scope, now)
end

operations.delete_shared_state = operations.set_shared_state

function operations.list_shared_state(op)
  return call('HGETALL', prefix .. 'shared:' .. op.scope)
end

operations.append_track = session_write(function(op)
  call('SADD', part(op.address, 'tracks'), op.track)
  call('RPUSH', part(op.address, 'track:' .. op.track), op.entry)
end)

function operations.read_track(op)
  return read_window(part(op.address, 'track:' .. op.track), op.window)
end

local function on_one_path(a, b)
  if #a > #b then a, b = b, a end
  return a == '' or (b .. '/'):sub(1, #a + 1) == a .. '/'
end

local function any_event_matches(op, start, place)
  for _, filter_key in ipairs(slice(part(op.address, 'filters'), start, place - 1)) do
    if on_one_path(filter_key, op.filter_key) then return true end
  end
  return false
end

-- The stored summary, and that as a table. `place` is how many events it covers.
local function find_summary(op)
  local stored = call('HGET', part(op.address, 'summaries'), op.filter_key)
  return stored, stored and cjson.decode(stored) or { place = 0, version = 0 }
end

operations.summarize = session_write(function(op)
  local place = 0
  if op.last_event_id ~= '' then
    local last = call('HGET', part(op.address, 'ids'), op.last_event_id)
    if not last then return nil, 'no_boundary' end
    place = tonumber(last:sub(FINGERPRINT + 1))
  end
  local _, old = find_summary(op)
  local differs = place > old.place or (place == old.place and op.wording ~= old.wording)
  if differs and (op.force or any_event_matches(op, old.place, place)) then
    local new = { summary = op.summary, wording = op.wording, place = place, version = old.version + 1, updated = now }
    call('HSET', part(op.address, 'summaries'), op.filter_key, cjson.encode(new))
  end
end)

function operations.get_summary(op)
  return (find_summary(op))
end

function operations.get_context(op)
  if not exists(op) then return end
  local stored, summary = find_summary(op)
  return { stored, call('LRANGE', part(op.address, 'events'), summary.place, -1) }
end
