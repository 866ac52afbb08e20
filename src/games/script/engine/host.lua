-- Loads a script, and answers each of the host's requests by calling the script's functions.

-- How near feet must be to touch each other or an item, in pixels at the usual scale.
local TOUCH = 15

-- The script's own globals. Only `game` goes from player to player, so they can't change once it has loaded.
local own = setmetatable({}, { __index = API })
local globals = setmetatable({}, {
  __index = own,
  __newindex = function(_, name, value)
    if CALL.op ~= "load" then
      error("`" .. name .. "` is a global, which the other players would not see change. Write `game." .. name ..
        "` to share it, or `local " .. name .. "` for a value that is needed only here.", 0)
    end
    own[name] = value
  end,
})

setmetatable(API, {
  __index = function(_, name)
    local known = {}
    for _, names in ipairs { API, own } do
      for key in pairs(names) do known[#known + 1] = key end
    end
    error("unknown name " .. name .. " among " .. table.concat(known, " ") .. "\n", 0)
  end,
})

local function call(name, ...)
  local work = rawget(own, name)
  if work ~= nil and not CALL.kept.result then work(CALL.game, ...) end
end

local function view()
  local work = rawget(own, "view")
  if work == nil then return CALL.game end
  return (work(CALL.game, CALL.who))
end

local function follow_comings_and_goings()
  local changed = {}
  for player, seat in ipairs(CALL.kept.seats) do
    if seat.is_here ~= CALL.people[player].is_here then
      seat.is_here, changed[#changed + 1] = not seat.is_here, player
    end
  end
  return changed
end

local function greet(players)
  for _, player in ipairs(players) do call(ASK.is_here(player) and "joined" or "left", player) end
end

local function find_touches()
  local players, xs, ys, reach = ASK.players(), {}, {}, TOUCH * MAP.scale
  for _, player in ipairs(players) do xs[player], ys[player] = ASK.position(player) end
  local function touches(player, x, y)
    local across = xs[player] - x
    return across <= reach and across >= -reach and across ^ 2 + (ys[player] - y) ^ 2 <= reach ^ 2
  end
  -- In a random order, so that nobody wins every tie.
  for _, a in ipairs(ASK.shuffle(players)) do
    for _, b in ipairs(rawget(own, "touched") and players or {}) do
      if a ~= b and touches(a, xs[b], ys[b]) then call("touched", a, b) end
    end
    for at, item in ipairs(rawget(own, "picked_up") and CALL.kept.items or {}) do
      if touches(a, item.x, item.y) then
        table.remove(CALL.kept.items, at)
        call("picked_up", a, item.kind)
        break
      end
    end
  end
end

local OPS = {}

function OPS.load()
  local script, mistake = load(CALL.source, "=game", "t", globals)
  if not script then error(mistake, 0) end
  script()
  for _, name in ipairs { "setup", "tick", "act", "touched", "picked_up", "joined", "left", "view", "draw", "bot" } do
    local kind = type(rawget(own, name))
    if kind ~= "function" and (kind ~= "nil" or name == "draw") then
      error("The game needs `" .. name .. "` to be a function, which begins `function " .. name .. "(game`.", 0)
    end
  end
  return {
    title = CHECK.text(rawget(own, "title") or "A game"),
    about = CHECK.text(rawget(own, "about") or ""),
    fewest = math.floor(math.max(1, math.min(64, CHECK.number(rawget(own, "fewest") or 1)))),
    has_screen = rawget(own, "screen") == true,
  }
end

function OPS.map()
  MAP = CALL.map
  return true
end

local function outcome() return { game = CALL.game, kept = CALL.kept } end

function OPS.setup()
  local first = follow_comings_and_goings()
  call("setup")
  greet(first)
  return outcome()
end

function OPS.tick()
  greet(follow_comings_and_goings())
  if #ASK.players() > 0 then
    if rawget(own, "screen") ~= true then find_touches() end
    call("tick")
  end
  return outcome()
end

function OPS.act()
  call("act", CALL.who, CALL.action, CALL.value)
  return outcome()
end

function OPS.draw()
  local scene = { widgets = {}, shapes = {}, looks = {}, has_scores = false, view = view() }
  CALL.scene, CALL.shape_count, CALL.picture_count = scene, 0, 0
  CALL.shapes = rawget(own, "screen") ~= true and scene.shapes or nil
  for _, item in ipairs(CALL.shapes and CALL.kept.items or {}) do DRAW.sprite(item.kind, item.x, item.y - 5) end
  CALL.shape_count = 0
  own.draw(scene.view, CALL.who)
  return scene
end

function OPS.bot()
  CALL.wish = { text = "" }
  if rawget(own, "bot") then
    own.bot(view(), CALL.who)
  elseif math.random(6) == 1 then
    local item = ASK.pick(CALL.kept.items)
    if item then API.walk_to(item.x, item.y) else API.walk_to(ASK.random_spot()) end
  end
  return CALL.wish
end

return function(request)
  CALL = request
  math.randomseed(request.seed or 0)
  return (OPS[request.op]())
end
