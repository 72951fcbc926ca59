//! Rust's names, text and panics.

mod app {
    pub struct Request {
        pub flag: u8,
        pub len: i64,
        pub path: String,
    }

    impl Request {
        #[inline(never)]
        pub fn send(&self, host: &str) {
            println!(
                "send flag={} len={} path={:?} host={:?}",
                self.flag, self.len, self.path, host
            );
        }
    }

    #[inline(never)]
    pub fn parse(n: i64) -> i64 {
        assert!(n % 3 != 0);
        let result = if n > 10 {
            super::opaque(parse as fn(i64) -> i64)(n - 10) + 1
        } else {
            -n
        };
        println!("parse n={} retval={}", n, result);
        result
    }
}

/// Keeps the optimiser from changing how a function is called.
fn opaque<Function: Copy>(function: Function) -> Function {
    unsafe { std::ptr::read_volatile(&function) }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let parse = opaque(app::parse as fn(i64) -> i64);
    let panics = (0..25).filter(|&n| std::panic::catch_unwind(|| parse(n)).is_err());
    assert_eq!(panics.count(), 14);

    let send = opaque(app::Request::send as fn(&app::Request, &str));
    for len in [-1, 8192] {
        send(
            &app::Request {
                flag: 200,
                len,
                path: format!("/{}", len),
            },
            &"example.org"[..7],
        );
    }
}
