//! The one Tauri command, through which the page makes every call in `table.rs`.

mod files;
pub mod folders;
pub mod projects;
pub mod search;

use backtrail_engine::*;
use serde::{Deserialize, Serialize};
use tauri::AppHandle;
use tauri::ipc::Response;

use crate::host::off_thread;
use crate::messages::{CheckpointDetails, FilePage, Geometry, OpenRequest, Outlook, SettingsView};
use crate::{dialogs, next_steps, open_requests, settings, state, window};

/// Makes the `Call` enum and its dispatcher from the table.
macro_rules! calls {
    (
        given $app:ident, $engine:ident, $plans:ident;
        $($(#[doc = $doc:literal])* $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*
    ) => {
        #[derive(Deserialize)]
        #[serde(tag = "name", content = "args", deny_unknown_fields)]
        #[expect(non_camel_case_types, reason = "each variant has the name of its call")]
        pub enum Call {
            $($(#[doc = $doc])* $name { $($argument: $type),* },)*
        }

        impl Call {
            fn run(self, $app: &AppHandle) -> Result<Response> {
                let $engine = state::engine($app);
                let $plans = state::plans($app);
                match self {
                    $(Self::$name { $($argument),* } => respond::<$result>($body),)*
                }
            }
        }
    };
}

include!("table.rs");

fn respond<T: Serialize>(result: Result<T>) -> Result<Response> {
    let json = serde_json::to_string(&result?).map_err(|error| {
        Error::new(
            Code::Io,
            format!("Cannot send the answer to the window ({error}). Please report it."),
        )
    })?;
    Ok(Response::new(json))
}

/// Each call runs on a worker thread, so none blocks the window, and two calls may start in either order.
#[tauri::command]
pub async fn call(app: AppHandle, call: Call) -> Result<Response> {
    off_thread(app.clone(), move |_| call.run(&app))
        .await
        .map_err(|error| error.worded(next_steps::as_button))
}
