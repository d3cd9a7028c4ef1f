#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace actors {

template <class Signature>
class Function;

/// Like std::function, but move-only, so that it may own what it captures.
template <class Result, class... Arguments>
class Function<Result(Arguments...)> {
public:
    Function() = default;

    template <class Callable>
        requires(!std::is_same_v<Callable, Function> &&
                 std::is_invocable_r_v<Result, Callable&, Arguments...>)
    Function(Callable callable) : target_(new Holder<Callable>(std::move(callable))) {}

    explicit operator bool() const { return target_ != nullptr; }

    Result operator()(Arguments... arguments) const {
        return target_->call(std::forward<Arguments>(arguments)...);
    }

private:
    struct Target {
        virtual ~Target() = default;
        virtual Result call(Arguments&&... arguments) = 0;
    };

    template <class Callable>
    struct Holder final : Target {
        explicit Holder(Callable&& held) : callable(std::move(held)) {}
        Result call(Arguments&&... arguments) override {
            return static_cast<Result>(callable(std::forward<Arguments>(arguments)...));
        }
        Callable callable;
    };

    std::unique_ptr<Target> target_;
};

using Task = Function<void()>;

}  // namespace actors
