-- hobnob game 1

title = "Doodle Post"
about = [[
Write a short phrase. The next player draws it, the next says what the drawing shows, the next draws that, and so on.
Each of you sees only the step before.
At the end every chain is shown, step by step. Give a heart to whatever makes you laugh. The most hearts win.
]]
fewest = 3
screen = true

local MOST_STEPS, MOST_CHAINS, WRITING, DRAWING = 7, 16, 45, 80
local WHO = lines [[
a penguin
a robot
a cat
a ghost
a fish
a snowman
a king
a snail
a dragon
a tree
a pirate
a cow
]]
local WHAT = lines [[
on a bicycle
baking a cake
in a tiny boat
afraid of the sun
on the moon
painting a house
in the bath
flying a kite
late for school
playing football
out in the rain
asleep on a ladder
]]

local function idea(who, what) return phrase("{1} {2}", phrase(who), phrase(what)) end

local function last_of(chain) return chain[#chain] and chain[#chain].value end

local function has_worked_on(chain, player)
  for _, entry in ipairs(chain) do
    if entry.by == player then return true end
  end
  return false
end

-- Each chain goes to the next player round who has not seen it, so those who come or go only shift the order.
local function hand_out(game)
  local here, is_drawing = players(), false
  game.step, game.tasks = game.step + 1, {}
  for number, chain in ipairs(game.chains) do
    local chosen
    for shift = #here - 1, 0, -1 do
      local player = here[(number + game.step - 2 + shift) % #here + 1]
      if not game.tasks[player] and not has_worked_on(chain, player) then chosen = player end
    end
    if chosen then game.tasks[chosen] = number end
    is_drawing = is_drawing or type(last_of(chain)) == "string"
  end
  game.ends = after(is_drawing and DRAWING or WRITING)
  sound("call")
end

local function show_next(game)
  game.shown, game.hearted = game.shown + 1, {}
  if game.shown > #game.chains[game.chain] then game.chain, game.shown = game.chain + 1, 1 end
  local chain = game.chains[game.chain]
  if not chain then return finish(best_players()) end
  game.ends = after((type(chain[game.shown].value) == "table" and 6 or 4) + (game.shown == #chain and 3 or 0))
  sound("pop")
end

local function begin_show(game)
  for number = #game.chains, 1, -1 do
    if #game.chains[number] == 0 then table.remove(game.chains, number) end
  end
  if #game.chains == 0 then return finish({}, phrase("Nobody wrote anything.")) end
  game.tasks, game.chain, game.shown = {}, 1, 0
  show_next(game)
end

function setup(game)
  game.chains, game.ideas, game.step = {}, {}, 0
  local who, what = shuffle(WHO), shuffle(WHAT)
  for number = 1, math.min(#players(), MOST_CHAINS) do
    game.chains[number], game.ideas[number] = {}, idea(who[number % #who + 1], what[number % #what + 1])
  end
  hand_out(game)
end

function act(game, player, action, value)
  if action == "heart" then
    local entry = game.chains[game.chain][game.shown]
    entry.hearts, game.hearted[player] = entry.hearts + 1, true
    add_score(entry.by, 1)
    sound("point", entry.by)
  else
    table.insert(game.chains[game.tasks[player]], { by = player, value = value, hearts = 0 })
    game.tasks[player] = nil
    sound("pop", player)
  end
end

function tick(game)
  if game.chain then
    if is_over(game.ends) then show_next(game) end
    return
  end
  -- One who has gone may only be reloading, so it gets a few seconds.
  local is_awaited = false
  for player in pairs(game.tasks) do is_awaited = is_awaited or is_here(player) end
  if not is_awaited then game.ends = math.min(game.ends, after(count(game.tasks) > 0 and 8 or 0)) end
  if is_over(game.ends) then
    -- The rest must not wait while one who was away makes up for it.
    if game.step < math.min(MOST_STEPS, #game.chains) then hand_out(game) else game.tasks = {} end
    if count(game.tasks) == 0 then begin_show(game) end
  end
end

function view(game, me)
  if game.chain then return game end
  local number, busy = game.tasks[me], {}
  for player in pairs(game.tasks) do busy[player] = true end
  local seen = { step = game.step, ends = game.ends, busy = busy }
  if number then seen.before, seen.idea = last_of(game.chains[number]), game.ideas[number] end
  return seen
end

local function draw_task(game, me)
  backdrop("teal")
  countdown(game.ends)
  for _, player in ipairs(players()) do
    if not game.busy[player] then caption(player, phrase("Finished")) end
  end
  if not game.busy[me] then
    banner(phrase("Step {1}", game.step))
    heading(phrase("Waiting for the post..."))
  elseif game.before == nil then
    banner(phrase("Start a chain"))
    heading(phrase("Write something for a friend to draw"))
    field("add", phrase("A short phrase"))
    button(phrase("Or use “{1}”", game.idea), "add", game.idea)
  elseif type(game.before) == "string" then
    banner(phrase("Draw this"))
    card(game.before)
    paper("add")
  else
    banner(phrase("What is this?"))
    card(game.before)
    field("add", phrase("Say what you see"))
  end
end

function draw(game, me)
  if not game.chain then return draw_task(game, me) end
  backdrop("blue")
  scores()
  local chain = game.chains[game.chain]
  if not chain then return album(game.chains) end
  local entry, before = chain[game.shown], chain[game.shown - 1]
  banner(phrase("Chain {1} of {2}, step {3} of {4}", game.chain, #game.chains, game.shown, #chain))
  if before then card(before.value, before.by) end
  card(entry.value, entry.by, entry.hearts > 0 and phrase("Hearts: {1}", entry.hearts) or nil)
  if entry.by ~= me and not game.hearted[me] then button(phrase("Give a heart"), "heart") end
  if game.shown == #chain and #chain > 2 then text(phrase("It began as “{1}”.", chain[1].value)) end
end

function bot(game, me)
  suggest(game.before == nil and game.idea or idea(pick(WHO), pick(WHAT)))
end
