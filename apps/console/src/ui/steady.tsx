import { useEffect, useState, type ReactNode } from 'react';

/** Longer than the gap in a double tap, and than a press that was already on its way. */
const SETTLE_MS = 600;

/**
 * Whenever `layout` changes, the buttons inside that decide something take no pointer for a moment,
 * so a press that was aimed at what stood there before does nothing. `ui.css` says which buttons
 * those are. The keyboard is not held up, since its focus moves with the element.
 */
export function Steady({ layout, children }: { layout: string; children: ReactNode }) {
  const [state, setState] = useState({ layout, isSettling: false });
  if (state.layout !== layout) setState({ layout, isSettling: true });
  useEffect(() => {
    const timer = setTimeout(() => setState({ layout, isSettling: false }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [layout]);
  return (
    <div className="steady" data-settling={state.isSettling || undefined}>
      {children}
    </div>
  );
}
