-- For wrk: registers a new 16-byte key and unregisters an old one, by turns.

local held = 4096
local sent = 0
local run

function init(arguments)
  run = arguments[1]
end

local function template(operation)
  return wrk.format("POST", "/v1/zones/world/" .. operation,
                    {["Content-Type"] = "application/json"}, '{"object":"################"}')
           :gsub("#+", run .. "%%08x")
end

local register, unregister

function request()
  register = register or template("register")
  unregister = unregister or template("unregister")
  sent = sent + 1
  if sent <= held then
    return register:format(sent)
  end
  local turn = math.ceil((sent - held) / 2)
  if sent % 2 == 1 then
    return register:format(held + turn)
  end
  -- wrk asks for the first request only to inspect it, so key 1 is never registered.
  return unregister:format(turn + 1)
end

function done(summary)
  local errors = summary.errors
  print(string.format('{"count":%d,"per_second":%f,"errors":%d}', summary.requests,
                      summary.requests / summary.duration * 1e6,
                      errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
