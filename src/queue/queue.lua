-- One worker's whole exchange with the queue, as one atomic step. docs/formats.md has the keys.
-- KEYS[1] starts the name of each key. ARGV[1] and the answer are JSON.
local call = redis.call
local request = cjson.decode(ARGV[1])
local me = request.worker

local GROUP, NOBODY = "workers", "nobody"
local KEEP_SECONDS = 24 * 3600
-- After a silence this long, workers get as long again to come back before any is taken for dead.
local OUTAGE_MS = 3000
-- After the server has lost data, they get this long to put theirs back before units go out again.
local RESTORE_MS = 2000
local SOLO_STRIKES, FATAL_STRIKES = 2, 3
local MAX_FAILURE_BYTES = 256 * 1024
local MAX_CLAIM, PAGE = 1000, 100
local COUNTS = { "passed", "failed", "not_run", "unaffected" }

local function key(name) return KEYS[1] .. name end
local PLAN, PLACES, ALIVE, WORKERS = key "plan", key "places", key "alive", key "workers"
local BUSY, DONE, RESULTS = key "busy", key "done", key "results"
local STRIKES, FAILURES = key "strikes", key "failures"
local function stream(line) return key("line:" .. line) end

local time = call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function number(field) return tonumber(call("HGET", PLAN, field)) or 0 end
local function add(field, amount) call("HINCRBY", PLAN, field, string.format("%d", amount)) end
local function is_done(piece) return call("HEXISTS", DONE, piece) == 1 end

local function seed()
  local sizes, left = {}, 0
  for i = 1, #request.seed, 3 do
    local unit, line, cost = request.seed[i], request.seed[i + 1], request.seed[i + 2]
    sizes[line] = (sizes[line] or 0) + 1
    if sizes[line] == 1 then
      call("DEL", stream(line))
      call("XGROUP", "CREATE", stream(line), GROUP, "0", "MKSTREAM")
    end
    call("XADD", stream(line), "0-" .. sizes[line], "unit", unit, "cost", cost)
    call("HSET", PLACES, unit, string.format("%d 0-%d %d", line, sizes[line], cost))
    left = left + cost
  end
  call("DEL", ALIVE, WORKERS, BUSY, DONE, RESULTS, STRIKES, FAILURES)
  call("HSET", PLAN, "identity", cjson.encode(request.identity), "units", #request.seed / 3,
    "lines", cjson.encode(request.lines), "left", string.format("%d", left), "called_at", now,
    "calm_until", request.has_joined and now + RESTORE_MS or 0)
end

if call("EXISTS", PLAN) == 0 then
  if not request.seed then return cjson.encode { state = "seed" } end
  seed()
end
local identity = cjson.decode(call("HGET", PLAN, "identity"))
for _, field in ipairs { "version", "owner", "binaries", "selection", "inputs", "plan" } do
  if identity[field] ~= request.identity[field] then
    return cjson.encode { state = "refused", differs = field }
  end
end
local lines = cjson.decode(call("HGET", PLAN, "lines"))
local answer = { state = "ok", accepted = {}, rejected = {}, forgotten = {}, claims = {} }

-- Units and who holds them. A unit that has lost its worker is pending for NOBODY.

local function place(unit)
  local line, id, cost = string.match(call("HGET", PLACES, unit) or "", "(%d+) (%S+) (%d+)")
  return line, id, tonumber(cost)
end

local function holder(line, id)
  local pending = call("XPENDING", stream(line), GROUP, id, id, 1)[1]
  return pending and pending[2]
end

local function hand(line, id, worker)
  call("XCLAIM", stream(line), GROUP, worker, 0, id, "FORCE", "JUSTID")
end

local function may_have(unit)
  local line, id = place(unit)
  if not line or is_done(unit) then return false end
  local worker = holder(line, id)
  return not worker or worker == me or worker == NOBODY
end

local function entry_at(line, id)
  local found = call("XRANGE", stream(line), id, id)[1]
  return found and { line = line, id = id, unit = found[2][2], cost = tonumber(found[2][4]) }
end

local function release(worker, kept, is_strike)
  for line = 1, #lines do
    for _, pending in ipairs(call("XPENDING", stream(line), GROUP, "-", "+", 1e7, worker)) do
      local unit = entry_at(line, pending[1]).unit
      if not kept[unit] then
        hand(line, pending[1], NOBODY)
        if is_strike then call("HINCRBY", STRIKES, unit, 1) end
      end
    end
  end
end

-- Workers.

local function record_of(worker) return cjson.decode(call("HGET", WORKERS, worker) or "{}") end

local function sign_off(worker, state)
  local record = record_of(worker)
  if call("ZREM", ALIVE, worker) == 1 then add("lanes", -record.lanes) end
  record.state = state
  call("HSET", WORKERS, worker, cjson.encode(record))
  call("HDEL", BUSY, worker)
  release(worker, {}, state == "lost")
end

local function reap()
  if now - number("called_at") > OUTAGE_MS then call("HSET", PLAN, "spared_until", now + OUTAGE_MS) end
  call("HSET", PLAN, "called_at", now)
  if now < number("spared_until") then return end
  for _, worker in ipairs(call("ZRANGEBYSCORE", ALIVE, "-inf", now)) do
    if worker ~= me then sign_off(worker, "lost") end
  end
end

-- Either side may have missed something: an answer, or all that a restart has lost.
local function sign_on(resync)
  if not call("ZSCORE", ALIVE, me) then add("lanes", request.lanes) end
  call("ZADD", ALIVE, now, me)
  call("HSET", WORKERS, me, cjson.encode { name = resync.name, lanes = request.lanes, state = "working" })
  local held = {}
  for _, unit in ipairs(resync.held) do
    held[unit] = true
    if may_have(unit) then
      local line, id = place(unit)
      hand(line, id, me)
    end
  end
  release(me, held, false)
  for _, piece in ipairs(resync.accepted) do
    if not is_done(piece) then table.insert(answer.forgotten, piece) end
  end
  -- A server that has restarted may lack what other workers have done, though it has all of this one's.
  local info = redis.pcall("INFO", "server")
  local server = type(info) == "string" and string.match(info, "run_id:(%w+)") or ""
  local before = call("HGET", PLAN, "server")
  call("HSET", PLAN, "server", server)
  if #answer.forgotten > 0 or (before and before ~= server) then
    call("HSET", PLAN, "calm_until", now + RESTORE_MS)
  end
end

-- Results.

local function commit(piece)
  local line, id, cost = place(piece.name)
  if is_done(piece.name) then return call("HGET", DONE, piece.name) == me end
  if line and not piece.again and not may_have(piece.name) then return false end
  call("HSET", DONE, piece.name, me)
  call("HSET", RESULTS, piece.name, piece.events)
  call("HSET", PLAN, "gave:" .. me, 1)
  for _, count in ipairs(COUNTS) do add(count, piece[count]) end
  if line then
    call("XACK", stream(line), GROUP, id)
    add("units_done", 1)
    add("passed:" .. lines[tonumber(line)].suite, piece.passed)
    add("unaffected:" .. lines[tonumber(line)].suite, piece.unaffected)
    add("left", -cost)
  end
  return true
end

-- A failure is on record at once, so that it counts even if its worker dies before the unit ends.
local function note_failure(unit, event)
  local earlier = call("HGET", FAILURES, unit) or ""
  if may_have(unit) and #earlier < MAX_FAILURE_BYTES then
    call("HSET", FAILURES, unit, earlier .. event)
  end
end

-- Claims.

local function head(line)
  local orphan = call("XPENDING", stream(line), GROUP, "-", "+", 1, NOBODY)[1]
  if orphan then
    local entry = entry_at(line, orphan[1])
    entry.strikes = tonumber(call("HGET", STRIKES, entry.unit)) or 0
    return entry
  end
  while true do
    local entry = entry_at(line, "0-" .. number("taken:" .. line) + 1)
    if not entry or not (is_done(entry.unit) or holder(line, entry.id)) then return entry end
    call("XGROUP", "SETID", stream(line), GROUP, entry.id)
    add("taken:" .. line, 1)
  end
end

-- In an ordered line a host may go on only with the next unit, wherever in the stream that waits.
local function unclaimed(unit, wanted_line)
  unit = string.format("%d", unit)
  local line, id, cost = place(unit)
  if tonumber(line) ~= wanted_line or is_done(unit) or holder(line, id) then return nil end
  return { line = wanted_line, id = id, unit = unit, cost = cost, is_ahead = true }
end

local function following(entry)
  if lines[entry.line].ordered and not request.drains then return unclaimed(entry.unit + 1, entry.line) end
  return head(entry.line)
end

local function take(entry, claim)
  if entry.strikes or entry.is_ahead then
    hand(entry.line, entry.id, me)
    claim.failures[entry.unit] = call("HGET", FAILURES, entry.unit) or nil
  else
    call("XREADGROUP", "GROUP", GROUP, me, "COUNT", 1, "STREAMS", stream(entry.line), ">")
    add("taken:" .. entry.line, 1)
  end
  table.insert(claim.units, tonumber(entry.unit))
  claim.cost = claim.cost + entry.cost
end

local function count_users()
  local users = { all = 0 }
  for _, text in ipairs(call("HVALS", BUSY)) do
    for _, line in ipairs(cjson.decode(text)) do
      users.all = users.all + 1
      users.alone = users.alone or lines[line].alone
      for name in pairs(lines[line].limits) do users[name] = (users[name] or 0) + 1 end
    end
  end
  return users
end

local function is_limited(line) return lines[line].alone or next(lines[line].limits) ~= nil end

local function has_room(line, users)
  for name, limit in pairs(lines[line].limits) do
    if (users[name] or 0) >= limit then return false end
  end
  return not users.alone
end

-- What cannot be spread later goes first. Then a lane stays with the suite that it has a host for,
-- unless another has a unit so long that starting it later would lengthen the run.
local function choose(want, share)
  local best, best_rank, users
  for line = 1, #lines do
    if is_limited(line) and not users then users = count_users() end
  end
  for line = 1, #lines do
    local entry = head(line)
    answer.has_more = answer.has_more or entry ~= nil
    if entry and request.drains then return entry end
    if entry and want.next and not entry.strikes then entry = unclaimed(want.next, line) or entry end
    if entry and lines[line].alone then return users.all == 0 and entry end
    if entry and (not users or has_room(line, users)) then
      local rank = is_limited(line) and 3 or entry.cost > share / 2 and 2
        or entry.is_ahead and 1.5 or lines[line].suite == want.suite and 1 or 0
      if not best or rank > best_rank or (rank == best_rank and entry.cost > best.cost) then
        best, best_rank = entry, rank
      end
    end
  end
  return best
end

local function claim_for(want, busy)
  local share = number("left") / math.max(number("lanes"), 1)
  local entry = choose(want, share)
  local strikes = entry and not request.drains and entry.strikes or 0
  if not entry or (strikes == SOLO_STRIKES and #busy > 0) then return nil end
  local claim = { line = entry.line, units = {}, failures = {}, cost = 0, is_solo = strikes == SOLO_STRIKES }
  claim.workers_lost = strikes >= FATAL_STRIKES and strikes or nil
  local budget = request.drains and math.huge or math.min(math.max(share / 3, request.least), request.most)
  local is_single = not request.drains and (strikes > 0 or lines[entry.line].singly or is_limited(entry.line))
  repeat
    take(entry, claim)
    entry = not is_single and following(entry)
  until not entry or claim.cost + entry.cost > budget or #claim.units >= MAX_CLAIM
    or ((entry.strikes or 0) > 0 and not request.drains)
  return claim
end

local function claim_all()
  local busy = request.busy
  call("HSET", BUSY, me, cjson.encode(busy))
  if now < number("calm_until") then
    answer.has_more = true
    return
  end
  for _, want in ipairs(request.wants) do
    local claim = claim_for(want, busy)
    if not claim then return end
    table.insert(answer.claims, claim)
    table.insert(busy, claim.line)
    call("HSET", BUSY, me, cjson.encode(busy))
    if claim.is_solo then return end
  end
end

-- The end.

-- A page of the results that no other report will have, or of them all.
local function bequeath()
  local names, gone = {}, {}
  local records = call("HGETALL", WORKERS)
  for i = 1, #records, 2 do
    local worker, record = records[i], cjson.decode(records[i + 1])
    if number("gave:" .. worker) > 0 then
      if record.state == "finished" then table.insert(names, record.name) end
      gone[worker] = worker ~= me and (record.state ~= "finished" or request.adopts_all) or nil
    end
  end
  answer.workers, answer.adopted, answer.cursor = names, {}, "0"
  if next(gone) == nil then return end
  local page = call("HSCAN", DONE, request.cursor, "COUNT", PAGE)
  answer.cursor = page[1]
  for i = 1, #page[2], 2 do
    if gone[page[2][i + 1]] then answer.adopted[page[2][i]] = call("HGET", RESULTS, page[2][i]) end
  end
end

local function keep_keys()
  for _, name in ipairs { PLAN, PLACES, ALIVE, WORKERS, BUSY, DONE, RESULTS, STRIKES, FAILURES } do
    call("EXPIRE", name, KEEP_SECONDS)
  end
  if now - number("kept_at") < 60000 then return end
  call("HSET", PLAN, "kept_at", now)
  for line = 1, #lines do call("EXPIRE", stream(line), KEEP_SECONDS + 120) end
end

reap()
local is_alive = call("ZSCORE", ALIVE, me)
if request.resync then
  sign_on(request.resync)
  is_alive = true
elseif not is_alive and not (request.stage == "finished" and record_of(me).state == "finished") then
  keep_keys()
  return cjson.encode { state = "resync" }
end
if is_alive then call("ZADD", ALIVE, now + request.timeout_ms, me) end

for _, failure in ipairs(request.failures) do note_failure(failure[1], failure[2]) end
for _, piece in ipairs(request.pieces) do
  table.insert(commit(piece) and answer.accepted or answer.rejected, piece.name)
end

answer.is_drained = number("units_done") >= number("units")
if request.stage == "working" then
  claim_all()
elseif is_alive and (request.stage == "left" or answer.is_drained) then
  sign_off(me, request.stage)
end
answer.alive = call("ZCARD", ALIVE)
if request.stage == "finished" and answer.is_drained and answer.alive == 0 then bequeath() end
for _, count in ipairs(COUNTS) do answer[count] = number(count) end
answer.passed_in, answer.unaffected_in = {}, {}
for _, line in ipairs(answer.is_drained and lines or {}) do
  answer.passed_in[line.suite] = number("passed:" .. line.suite)
  answer.unaffected_in[line.suite] = number("unaffected:" .. line.suite)
end
answer.pieces = call("HLEN", DONE)
keep_keys()
return cjson.encode(answer)
